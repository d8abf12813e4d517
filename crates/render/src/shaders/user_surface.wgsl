// Runs a user's surface function, for the picture and for cut-out shadows and picks.

#define_import_path steadyframe::user_surface
#import steadyframe::brdf::Surface
#import steadyframe::camera::frame
#import steadyframe::material::Varyings
#import steadyframe::user::steadyframe_surface
#import steadyframe::user_types::Fragment

// `facing` is -1 on a back face.
fn user_surface(in: Varyings, surface: Surface, facing: f32, eye: vec3f) -> Surface {
    var fragment: Fragment;
    fragment.surface = surface;
    fragment.position = in.world;
    fragment.normal = normalize(in.normal) * facing;
    fragment.to_eye = normalize(eye - in.world);
#ifdef READS_UV0
    fragment.uv = in.first_uv;
#endif
    fragment.color = vec4f(1.0);
#ifdef READS_COLORS
    fragment.color = in.color;
#endif
    fragment.extra = in.extra;
    fragment.local_position = in.local_position;
    fragment.is_front = facing > 0.0;
    fragment.time = frame.time;
#ifndef LIT
    fragment.surface.normal = fragment.normal;
#endif
    var out = steadyframe_surface(fragment);
    out.normal = normalize(out.normal);
    out.metallic = saturate(out.metallic);
    out.roughness = saturate(out.roughness);
    return out;
}
