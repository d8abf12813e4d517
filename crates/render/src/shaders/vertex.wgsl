// Morphs, skins and places a mesh's vertices, for every pass that draws meshes.

#define_import_path steadyframe::vertex
#import steadyframe::camera::{VertexId, deforms, frame, poses, project, records, view_of, views}
#import steadyframe::material::Varyings
#ifdef USER_SHADER
#import steadyframe::user::steadyframe_vertex
#import steadyframe::user_types::Vertex
#endif

struct Attributes {
    @location(0) instance: u32,
    @location(1) position: vec3f,
#ifdef LIT
    @location(2) normal: vec4f,
#else ifdef USER_NORMALS
    @location(2) normal: vec4f,
#endif
#ifdef READS_TANGENTS
    @location(3) tangent: vec4f,
#endif
#ifdef READS_UV0
    @location(4) first_uv: vec2f,
#endif
#ifdef READS_UV1
    @location(5) second_uv: vec2f,
#endif
#ifdef READS_COLORS
    @location(6) color: vec4f,
#endif
#ifdef SKINNED
    @location(7) joints: vec4u,
    @location(8) weights: vec4f,
#endif
}

// For each vertex, for each target: the offsets of position, normal and tangent.
@group(3) @binding(0) var<storage> morph_offsets: array<f32>;

struct Shape {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
}

fn morph_offset(at: u32) -> vec3f {
    return vec3f(morph_offsets[at], morph_offsets[at + 1u], morph_offsets[at + 2u]);
}

// A normal moves by the cofactors, which stay right under an uneven scale.
fn transformed(shape: Shape, rows: mat3x4f) -> Shape {
    let x = rows[0].xyz;
    let y = rows[1].xyz;
    let z = rows[2].xyz;
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let handedness = select(1.0, -1.0, dot(x, cofactors[0]) < 0.0);
    return Shape(
        vec4f(shape.position, 1.0) * rows,
        shape.normal * cofactors * handedness,
        vec4f(shape.tangent.xyz * mat3x3f(x, y, z), shape.tangent.w * handedness),
    );
}

// The vertex in the world, under one `copy` of the poses: this frame's or the last one's.
fn posed(in: Attributes, vertex: u32, copy: u32) -> Shape {
    var shape = Shape(in.position, vec3f(), vec4f());
#ifdef LIT
    shape.normal = in.normal.xyz;
#else ifdef USER_NORMALS
    shape.normal = in.normal.xyz;
#endif
#ifdef READS_TANGENTS
    shape.tangent = in.tangent;
#endif
#ifdef MORPHED
    let targets = records[in.instance].morph_targets;
    let weights = records[in.instance].morph_weights;
    for (var index = 0u; index < targets; index++) {
        let weight = deforms[(weights + index / 12u) * 2u + copy][index / 4u % 3u][index % 4u];
        if weight != 0.0 {
            let at = (vertex * targets + index) * 9u;
            shape.position += weight * morph_offset(at);
            shape.normal += weight * morph_offset(at + 3u);
            shape.tangent += vec4f(weight * morph_offset(at + 6u), 0.0);
        }
    }
#endif
#ifdef SKINNED
    let joints = (records[in.instance].joints + in.joints) * 2u + copy;
    let skin = deforms[joints.x] * in.weights.x + deforms[joints.y] * in.weights.y
        + deforms[joints.z] * in.weights.z + deforms[joints.w] * in.weights.w;
    shape = transformed(shape, skin);
#endif
    return transformed(shape, poses[in.instance * 2u + copy]);
}

#ifdef USER_SHADER
// Runs the user's vertex function on a posed vertex, for this frame or with the time and the values of the last one.
fn displaced(in: Attributes, shape: Shape, is_previous: bool) -> Vertex {
    var vertex: Vertex;
    vertex.position = shape.position;
    vertex.normal = vec3f(0.0, 1.0, 0.0);
#ifdef USER_NORMALS
    vertex.normal = normalize(shape.normal);
#endif
#ifdef READS_UV0
    vertex.uv = in.first_uv;
#endif
    vertex.color = vec4f(1.0);
#ifdef READS_COLORS
    vertex.color = in.color;
#endif
    vertex.local_position = in.position;
    let copy = select(frame.current_poses, frame.previous_poses, is_previous);
    vertex.origin = vec4f(0.0, 0.0, 0.0, 1.0) * poses[in.instance * 2u + copy];
    vertex.time = select(frame.time, frame.previous_time, is_previous);
    return steadyframe_vertex(vertex, is_previous);
}
#endif

// Where the vertex was in the last frame, in this frame's pixels before the division by w.
fn pixel_before(in: Attributes, id: VertexId) -> vec4f {
    var before = posed(in, id.vertex, frame.previous_poses);
#ifdef USER_SHADER
    before.position = displaced(in, before, true).position;
#endif
    return views[view_of(id)].previous_pixel_from_world * vec4f(before.position, 1.0);
}

fn place_vertex(in: Attributes, id: VertexId) -> Varyings {
    var out: Varyings;
    // A direct draw covers the instances that the cull left out too. They go behind the far plane.
    if in.instance == 0u {
        out.position = vec4f(0.0, 0.0, -1.0, 1.0);
        return out;
    }
    var shape = posed(in, id.vertex, frame.current_poses);
#ifdef USER_SHADER
    let user = displaced(in, shape, false);
    shape.position = user.position;
    shape.normal = user.normal;
#endif
    out.position = project(id, shape.position);
#ifdef SHADOW
    // What lies between the sun and the cascade is pressed onto its near plane, and still casts.
    out.position.z = min(out.position.z, 1.0);
#endif
#ifdef LIT
    out.world = shape.position;
    out.normal = normalize(shape.normal);
#endif
#ifdef READS_TANGENTS
    out.tangent = vec4f(normalize(shape.tangent.xyz), shape.tangent.w);
#endif
#ifdef READS_UV0
    out.first_uv = in.first_uv;
#endif
#ifdef READS_UV1
    out.second_uv = in.second_uv;
#endif
#ifdef READS_COLORS
    out.color = in.color;
#endif
#ifdef READS_SCALE
    let rows = poses[in.instance * 2u + frame.current_poses];
    out.scale = pow(max(abs(dot(rows[0].xyz, cross(rows[1].xyz, rows[2].xyz))), 1e-30), 1.0 / 3.0);
#endif
#ifdef USER_SHADER
    out.world = user.position;
    out.normal = normalize(user.normal);
    out.local_position = in.position;
    out.extra = user.extra;
#ifdef READS_UV0
    out.first_uv = user.uv;
#endif
#ifdef READS_COLORS
    out.color = user.color;
#endif
#endif
#ifdef MOTION
    out.previous_pixel = pixel_before(in, id).xyw;
#endif
#ifdef SYNTHESIS
    // Both have this frame's jitter, so their difference has none.
    let before = pixel_before(in, id);
    let rect = views[view_of(id)].rect;
    out.clip = out.position;
    out.previous_clip = vec4f(((before.xy - rect.xy * before.w) / rect.zw * 2.0 - before.w) * vec2f(1.0, -1.0), before.zw);
#endif
#ifdef PICK
    out.instance = in.instance;
#else ifdef PLAIN
    out.factors = records[in.instance].factors;
#endif
    return out;
}
