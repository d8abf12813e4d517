// Analytic coverage: each pixel gets the exact area of the glyph within its footprint, as the sum of the signed areas
// that the outline's curves sweep to their left. So corners stay sharp up close, and small text does not shimmer.
// `outlines.rs` has the layout of the curves, and `pass.rs` adds the fragment entry point.

#import steadyframe::camera::{VertexId, project_unjittered, view_of, views}

struct Record {
    world: mat3x4f,
    color: vec4f,
}

@group(1) @binding(0) var<storage> labels: array<Record>;
@group(1) @binding(1) var<storage> outlines: array<vec4u>;

// Pixels around a glyph's bounds: 0.7 for the footprint, and the rest so that TAA's diagonal taps fall on the quad.
const MARGIN = 2.0;
// In ems. Seen edge-on, the margin would grow without bound.
const MAX_MARGIN = 4.0;
// Moves the text towards the eye by 0.5 mm in each metre, so that it wins against a surface that it lies on.
const DEPTH_BIAS = 1.0005;

struct Corner {
    @builtin(position) position: vec4f,
    // From 0 to 1 over the glyph's bounds.
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    // The word of the first band, and the count of bands.
    @location(2) @interpolate(flat) bands: vec2u,
}

@vertex fn vertex(@location(0) origin: vec2f, @location(1) glyph: u32, @location(2) index: u32, id: VertexId) -> Corner {
    let label = labels[index];
    let bounds = bitcast<vec4f>(outlines[glyph]);
    let corner = vec2f(f32(id.vertex & 1u), f32(id.vertex >> 1u));
    let point = origin + bounds.xy + corner * bounds.zw;

    // The Jacobian from ems to pixels. The rows of its inverse give the ems in a pixel along each axis.
    let view = view_of(id);
    let clip = views[view].clip_from_world * vec4f(vec4f(point, 0.0, 1.0) * label.world, 1.0);
    let along_x = views[view].clip_from_world * vec4f(vec4f(1.0, 0.0, 0.0, 0.0) * label.world, 0.0);
    let along_y = views[view].clip_from_world * vec4f(vec4f(0.0, 1.0, 0.0, 0.0) * label.world, 0.0);
    let w = max(clip.w, 1e-4);
    let to_pixels = 0.5 * views[view].rect.zw / w;
    let x = (along_x.xy - clip.xy / w * along_x.w) * to_pixels;
    let y = (along_y.xy - clip.xy / w * along_y.w) * to_pixels;
    let ems = vec2f(length(y), length(x)) / max(abs(x.x * y.y - x.y * y.x), 1e-12);
    let outwards = (2.0 * corner - 1.0) * min(MARGIN * ems, vec2f(MAX_MARGIN));

    var out: Corner;
    out.position = project_unjittered(id, vec4f(point + outwards, 0.0, 1.0) * label.world);
    out.position.z *= DEPTH_BIAS;
    out.uv = corner + outwards / bounds.zw;
    out.color = vec4f(label.color.rgb, 1.0) * saturate(label.color.a);
    out.bands = vec2u(glyph + 1u, outlines[glyph + 1u].z);
    return out;
}

// The parameters at which `start + 2 b t + a t²` reaches two values. It rises if `way` is 1, and falls if it is -1.
// This form of the quadratic formula also holds for a straight line.
fn solve(start: f32, b: f32, a: f32, way: f32, values: vec2f) -> vec2f {
    let distances = values - start;
    let divisors = way * b + sqrt(max(b * b + a * distances, vec2f(0.0)));
    return saturate(way * distances / max(divisors, vec2f(1e-12)));
}

// The signed area to the left of a monotonic curve, for x from 0 to 1 and y within `rows`.
fn swept_area(start: vec2f, control: vec2f, end: vec2f, rows: vec2f) -> f32 {
    let y = clamp(vec2f(start.y, end.y), rows.xx, rows.yy);
    if y.x == y.y || min(start.x, end.x) >= 1.0 {
        return y.y - y.x;
    }
    let b = control - start;
    let a = end - control - b;
    let way = sign(end - start);
    let in_rows = solve(start.y, b.y, a.y, way.y, y);
    let x = saturate(start.x + in_rows * (2.0 * b.x + in_rows * a.x));
    if x.x == x.y || way.x == 0.0 {
        return x.x * (y.y - y.x);
    }
    // Before and after its part inside the footprint, the curve counts as lying on the footprint's edge. That part
    // sweeps a trapezoid, and the parabola's segment over the trapezoid's side.
    let inside = clamp(solve(start.x, b.x, a.x, way.x, x), in_rows.xx, max(in_rows.xx, in_rows.yy));
    let crossings = start.y + inside * (2.0 * b.y + inside * a.y);
    let span = inside.y - inside.x;
    return x.x * (crossings.x - y.x) + x.y * (y.y - crossings.y) + 0.5 * (x.x + x.y) * (crossings.y - crossings.x)
        + (b.x * a.y - b.y * a.x) * span * span * span / 3.0;
}

fn shade(in: Corner) -> vec4f {
    let across = dpdx(in.uv);
    let down = dpdy(in.uv);
    let footprint = max(sqrt(across * across + down * down), vec2f(1e-6));
    let low = in.uv - 0.5 * footprint;
    let scale = 1.0 / footprint;
    let count = f32(in.bands.y);
    let last = min((low.y + footprint.y) * count, count);

    var area = 0.0;
    for (var band = max(floor(low.y * count), 0.0); band < last; band += 1.0) {
        let rows = saturate((vec2f(band, band + 1.0) / count - low.y) * scale.y);
        let curves = outlines[in.bands.x + u32(band)];
        for (var index = curves.x; index < curves.y; index++) {
            let curve = outlines[index];
            let start = (unpack2x16unorm(curve.x) - low) * scale;
            let end = (unpack2x16unorm(curve.z) - low) * scale;
            if max(start.x, end.x) <= 0.0 {
                break;
            }
            area += swept_area(start, (unpack2x16unorm(curve.y) - low) * scale, end, rows);
        }
    }
    // TrueType's outlines run clockwise, and PostScript's the other way.
    return in.color * saturate(abs(area));
}
