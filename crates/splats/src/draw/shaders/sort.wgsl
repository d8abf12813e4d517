// A stable radix sort of 24-bit keys, in three passes of `count`, `scan` and `scatter`.
//
// No workgroup waits for another, since Apple's GPUs do not promise forward progress between them, and no subgroup
// operation is used. The first pass also drops what is culled or over the budget, and gives a splat an entry for each
// region that shows it. The region is the key's top bit, so that each region's splats end up together.

const KEY_BITS = 23u;
const KEY_MASK = (1u << KEY_BITS) - 1u;
const LAST_PASS = 2u;
const NO_KEY = 0xFFFFFFFFu;
const MASK_WORDS = LANES / 32u;

var<workgroup> sums: array<u32, LANES>;
var<workgroup> shared_length: u32;
var<workgroup> digit_counts: array<atomic<u32>, LANES>;
// For each digit, a bit for each lane that holds it.
var<workgroup> lanes_with_digit: array<atomic<u32>, LANES * MASK_WORDS>;
var<workgroup> next_places: array<u32, LANES>;

// The sum of the values of all lower lanes. Every lane has to call it.
fn sum_before(lane: u32, value: u32) -> u32 {
    var sum = value;
    for (var step = 1u; step < LANES; step *= 2u) {
        sums[lane] = sum;
        workgroupBarrier();
        if lane >= step {
            sum += sums[lane - step];
        }
        workgroupBarrier();
    }
    return sum - value;
}

fn input_length() -> u32 {
    return select(state.count, parameters.chunks * LANES * frame.regions, parameters.sort_pass == 0u);
}

// A key and a slot. The passes go from the upper half of `work` to the lower, back, and down again.
fn input_at(index: u32, length: u32) -> vec2u {
    if index >= length {
        return vec2u(NO_KEY);
    }
    if parameters.sort_pass > 0u {
        return work[select(0u, parameters.capacity, parameters.sort_pass == LAST_PASS) + index];
    }
    let slot = index >> (frame.regions - 1u);
    let region = index & (frame.regions - 1u);
    let entry = work[parameters.capacity + slot];
    let is_drawn = f32((entry.y >> (16u * region)) & 0xFFFFu) > state.threshold;
    return vec2u(select(NO_KEY, entry.x | (region << KEY_BITS), is_drawn), slot);
}

fn digit_of(key: u32) -> u32 {
    return (key >> (8u * parameters.sort_pass)) & 255u;
}

// A workgroup for each block.
@compute @workgroup_size(LANES)
fn count(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    let length = input_length();
    for (var index = block.x * BLOCK + lane; index < min((block.x + 1u) * BLOCK, length); index += LANES) {
        let key = input_at(index, length).x;
        if key != NO_KEY {
            atomicAdd(&digit_counts[digit_of(key)], 1u);
        }
    }
    workgroupBarrier();
    table[lane * parameters.blocks + block.x] = atomicLoad(&digit_counts[lane]);
}

// A workgroup for each digit. It turns each block's count into the sum of the earlier blocks'.
@compute @workgroup_size(LANES)
fn scan(@builtin(workgroup_id) digit: vec3u, @builtin(local_invocation_index) lane: u32) {
    let row = digit.x * parameters.blocks;
    let run = (parameters.blocks + LANES - 1u) / LANES;
    let end = min((lane + 1u) * run, parameters.blocks);
    var own = 0u;
    for (var block = lane * run; block < end; block++) {
        own += table[row + block];
    }
    var sum = sum_before(lane, own);
    for (var block = lane * run; block < end; block++) {
        let here = table[row + block];
        table[row + block] = sum;
        sum += here;
    }
    if lane == LANES - 1u {
        state.digit_totals[digit.x] = sum;
    }
}

// A workgroup for each block, which it takes 256 entries at a time.
@compute @workgroup_size(LANES)
fn scatter(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        shared_length = input_length();
    }
    let length = workgroupUniformLoad(&shared_length);
    if block.x > 0u && block.x * BLOCK >= length {
        return;
    }
    let digit_start = sum_before(lane, state.digit_totals[lane]);
    next_places[lane] = digit_start + table[lane * parameters.blocks + block.x];
    if block.x == 0u && parameters.sort_pass == 0u && lane == LANES - 1u {
        state.count = min(digit_start + state.digit_totals[lane], parameters.capacity);
    }
    if block.x == 0u && parameters.sort_pass == LAST_PASS && lane == LANES / 2u {
        state.coarse_count = digit_start;
    }
    let output = select(0u, parameters.capacity, parameters.sort_pass == 1u);
    for (var first = block.x * BLOCK; first < min((block.x + 1u) * BLOCK, length); first += LANES) {
        let entry = input_at(first + lane, length);
        let digit = digit_of(entry.x);
        let bit = 1u << (lane % 32u);
        if entry.x != NO_KEY {
            atomicOr(&lanes_with_digit[lane / 32u * LANES + digit], bit);
        }
        workgroupBarrier();
        if entry.x != NO_KEY {
            let lower_lanes = atomicLoad(&lanes_with_digit[lane / 32u * LANES + digit]) & (bit - 1u);
            var place = next_places[digit] + countOneBits(lower_lanes);
            for (var word = 0u; word < lane / 32u; word++) {
                place += countOneBits(atomicLoad(&lanes_with_digit[word * LANES + digit]));
            }
            if place < parameters.capacity {
                work[output + place] = entry;
            }
        }
        workgroupBarrier();
        var moved = 0u;
        for (var word = 0u; word < MASK_WORDS; word++) {
            moved += countOneBits(atomicLoad(&lanes_with_digit[word * LANES + lane]));
            atomicStore(&lanes_with_digit[word * LANES + lane], 0u);
        }
        next_places[lane] += moved;
        workgroupBarrier();
    }
}
