// Delta Mush for a batch of poses. Pose 0 is the bind pose.
// An invocation is a vertex (x) in a pose (y).

struct Vertex {
    position: vec3f,
    // Its triangles are `corners[first_corner]` up to the next vertex's.
    first_corner: u32,
    joints: vec4u,
    weights: vec4f,
}

// One more than there are, to end the last one's corners.
@group(0) @binding(0) var<storage> vertices: array<Vertex>;
// The other two vertices of each triangle around a vertex, counter-clockwise.
@group(0) @binding(1) var<storage> corners: array<vec2u>;
// Each pose's skinning matrices, one pose after another.
@group(0) @binding(2) var<storage> joints: array<mat4x3f>;
@group(0) @binding(3) var<storage> before: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> after: array<vec4f>;

const IDENTITY = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
// How far a step moves a vertex towards its neighbours' mean. Above a half, a zigzag flips instead of fading.
const SMOOTHING = 0.5;

fn vertex_count() -> u32 {
    return arrayLength(&vertices) - 1u;
}

fn slot(vertex: u32, pose: u32) -> u32 {
    return pose * vertex_count() + vertex;
}

// The blend of a vertex's joints. It sums their differences from the identity, so that the bind pose is exact.
fn skinning(vertex: u32, pose: u32, poses: u32) -> mat4x3f {
    let identity = mat4x3f(IDENTITY[0], IDENTITY[1], IDENTITY[2], vec3f());
    var blend = identity;
    for (var index = 0; index < 4; index++) {
        let joint = joints[pose * (arrayLength(&joints) / poses) + vertices[vertex].joints[index]];
        blend += (joint - identity) * vertices[vertex].weights[index];
    }
    return blend;
}

@compute @workgroup_size(64) fn skin(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if id.x < vertex_count() {
        after[slot(id.x, id.y)] = vec4f(skinning(id.x, id.y, groups.y) * vec4f(vertices[id.x].position, 1.0), 0.0);
    }
}

// One step of Laplacian smoothing.
@compute @workgroup_size(64) fn relax(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= vertex_count() {
        return;
    }
    let own = before[slot(id.x, id.y)];
    let first = vertices[id.x].first_corner;
    let end = vertices[id.x + 1u].first_corner;
    var pull = vec4f();
    for (var corner = first; corner < end; corner++) {
        pull += (before[slot(corners[corner].x, id.y)] - own) + (before[slot(corners[corner].y, id.y)] - own);
    }
    after[slot(id.x, id.y)] = own + pull * (SMOOTHING / max(2.0 * f32(end - first), 1.0));
}

fn rotation_of(axis: vec3f, angle: f32) -> mat3x3f {
    let skew = mat3x3f(0.0, axis.z, -axis.y, -axis.z, 0.0, axis.x, axis.y, -axis.x, 0.0);
    return IDENTITY + skew * sin(angle) + skew * skew * (1.0 - cos(angle));
}

// The rotation nearest to a matrix, by Müller's iteration. It needs no inverse, so a flat or collapsed ring is safe.
fn nearest_rotation(matrix: mat3x3f) -> mat3x3f {
    var r = IDENTITY;
    for (var round = 0; round < 32; round++) {
        let torque = cross(r[0], matrix[0]) + cross(r[1], matrix[1]) + cross(r[2], matrix[2]);
        let agreement = abs(dot(r[0], matrix[0]) + dot(r[1], matrix[1]) + dot(r[2], matrix[2]));
        let size = length(torque);
        if size <= 1e-6 * agreement || size < 1e-30 {
            break;
        }
        r = rotation_of(torque / size, atan2(size, agreement)) * r;
    }
    return r;
}

// How the smoothed triangles around a vertex have turned since the bind pose. Their edges count by direction alone.
fn ring_rotation(vertex: u32, pose: u32) -> mat3x3f {
    var covariance = mat3x3f();
    for (var corner = vertices[vertex].first_corner; corner < vertices[vertex + 1u].first_corner; corner++) {
        let now = triangle_axes(vertex, corners[corner], pose);
        covariance += now * transpose(triangle_axes(vertex, corners[corner], 0u));
    }
    return nearest_rotation(covariance);
}

// Two edges and the normal, each of length 1 or 0.
fn triangle_axes(vertex: u32, others: vec2u, pose: u32) -> mat3x3f {
    let own = before[slot(vertex, pose)].xyz;
    let a = direction(before[slot(others.x, pose)].xyz - own);
    let b = direction(before[slot(others.y, pose)].xyz - own);
    return mat3x3f(a, b, cross(a, b));
}

fn direction(edge: vec3f) -> vec3f {
    return edge / max(length(edge), 1e-15);
}

// Puts back the detail that the smoothing took, and gives the offset that makes plain skinning reach the result.
@compute @workgroup_size(64) fn restore(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if id.x >= vertex_count() {
        return;
    }
    let detail = vertices[id.x].position - before[slot(id.x, 0u)].xyz;
    let wanted = before[slot(id.x, id.y)].xyz + ring_rotation(id.x, id.y) * detail;
    let blend = skinning(id.x, id.y, groups.y);
    let cofactors = mat3x3f(cross(blend[1], blend[2]), cross(blend[2], blend[0]), cross(blend[0], blend[1]));
    let offset = (wanted - blend * vec4f(vertices[id.x].position, 1.0)) * cofactors / dot(blend[0], cofactors[0]);
    after[slot(id.x, id.y)] = vec4f(offset, 0.0);
}
