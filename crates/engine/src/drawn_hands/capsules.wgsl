// Tapered capsules, one an instance, with the mesh generated from the vertex index. `pass.rs` puts the constants first.

struct Capsule {
    // Each end is a centre and a radius.
    start: vec4f,
    end: vec4f,
    color: vec4f,
}

@group(1) @binding(0) var<uniform> capsules: array<Capsule, MAX_CAPSULES>;

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) to_eye: vec3f,
    @location(2) color: vec3f,
}

const QUARTER_TURN = 1.5707964;

@vertex
fn vertex(id: VertexId) -> Fragment {
    let capsule = capsules[id.instance];
    // One strip winds from the start's pole to the end's. At the seam, where it changes rings, its triangles have no area.
    let pair = id.vertex / 2u;
    let ring = pair / (SECTORS + 1u) + id.vertex % 2u;
    let is_end = ring > CAP_RINGS;
    let latitude = (f32(ring - u32(is_end)) / f32(CAP_RINGS) - 1.0) * QUARTER_TURN;
    let longitude = f32(pair % (SECTORS + 1u) % SECTORS) / f32(SECTORS) * 4.0 * QUARTER_TURN;

    let line = capsule.end.xyz - capsule.start.xyz;
    let along = select(vec3f(0.0, 1.0, 0.0), normalize(line), dot(line, line) > 1e-10);
    let across = normalize(cross(along, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(along.x) > 0.7)));
    let outward = across * cos(longitude) + cross(along, across) * sin(longitude);
    let normal = outward * cos(latitude) + along * sin(latitude);
    let ball = select(capsule.start, capsule.end, is_end);
    let world = ball.xyz + normal * ball.w;
    return Fragment(project_unjittered(id, world), normal, eye_position(id) - world, capsule.color.rgb);
}

// Lit from above and from the eye, whatever the scene's lights, so that the user finds their hands in the dark too.
@fragment
fn fragment(surface: Fragment) -> @location(0) vec4f {
    let normal = normalize(surface.normal);
    let facing = saturate(dot(normal, normalize(surface.to_eye)));
    return vec4f(surface.color * (0.35 + 0.25 * normal.y + 0.55 * facing), 1.0);
}
