// Image-based lighting: the environment's irradiance, and its prefiltered radiance.

#define_import_path steadyframe::environment
#import steadyframe::camera::{EnvironmentUse, frame}

@group(2) @binding(2) var environment_map: texture_cube<f32>;
@group(2) @binding(3) var fading_environment_map: texture_cube<f32>;
@group(2) @binding(4) var environment_sampler: sampler;

fn irradiance(n: vec3f) -> vec3f {
    let along_x = frame.irradiance[1].rgb + frame.irradiance[4].rgb * n.x + frame.irradiance[6].rgb * n.y
        + frame.irradiance[7].rgb * n.z;
    let along_y = frame.irradiance[2].rgb + frame.irradiance[8].rgb * n.z;
    let along_z = frame.irradiance[3].rgb + frame.irradiance[5].rgb * n.z;
    return max(frame.irradiance[0].rgb + along_x * n.x + along_y * n.y + along_z * n.z, vec3f());
}

fn radiance_in(map: texture_cube<f32>, how: EnvironmentUse, d: vec3f, blur: f32) -> vec3f {
    let turn = how.rotation;
    let turned = vec3f(turn.x * d.x - turn.y * d.z, d.y, turn.y * d.x + turn.x * d.z);
    return textureSampleLevel(map, environment_sampler, turned, blur * how.last_level).rgb * how.weight;
}

// The mean radiance under a GGX lobe around `direction`.
fn radiance(direction: vec3f, roughness: f32) -> vec3f {
    let blur = roughness * (2.0 - roughness);
    var light = radiance_in(environment_map, frame.environment, direction, blur);
    if frame.fading_environment.weight > 0.0 {
        light += radiance_in(fading_environment_map, frame.fading_environment, direction, blur);
    }
    return light;
}
