// Scatter copy: puts each changed row in its place in a table. `table.rs` packs the changes.

struct Changes {
    count: u32,
    // Vectors in a row.
    width: u32,
    // How many copies of each row the table has, side by side, and which of them this frame writes.
    copies: u32,
    copy: u32,
    // The rows' indices, four to a vector, and then their values.
    vectors: array<vec4u>,
}

// Set in an index if all copies are written.
const ALL_COPIES = 0x80000000u;

@group(0) @binding(0) var<storage> changes: Changes;
@group(0) @binding(1) var<storage, read_write> rows: array<vec4u>;

@compute @workgroup_size(64) fn scatter(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= changes.count {
        return;
    }
    let index = changes.vectors[id.x / 4u][id.x % 4u];
    let source = (changes.count + 3u) / 4u + id.x * changes.width;
    for (var copy = 0u; copy < changes.copies; copy++) {
        if copy == changes.copy || index >= ALL_COPIES {
            let place = ((index & ~ALL_COPIES) * changes.copies + copy) * changes.width;
            for (var column = 0u; column < changes.width; column++) {
                rows[place + column] = changes.vectors[source + column];
            }
        }
    }
}
