// What the functions of a user's material take. Positions and directions are in the world, and in metres.

#define_import_path steadyframe::user_types
#import steadyframe::brdf::Surface

// `vertex` returns this. What it changes of the first five is used.
struct Vertex {
    // After the skin and the morph targets.
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    color: vec4f,
    // For the surface function. It starts as 0.
    extra: vec4f,
    // As the mesh has it, at rest and in its own units.
    local_position: vec3f,
    // Where the entity is.
    origin: vec3f,
    time: f32,
}

struct Fragment {
    // As the material's values and maps give it.
    surface: Surface,
    position: vec3f,
    // The mesh's, with no normal map, and turned round on a back face.
    normal: vec3f,
    to_eye: vec3f,
    uv: vec2f,
    color: vec4f,
    extra: vec4f,
    local_position: vec3f,
    is_front: bool,
    time: f32,
}
