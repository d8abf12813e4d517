// Thin-film interference by Belcour and Barla's method, as KHR_materials_iridescence defines it.

#define_import_path steadyframe::thin_film

const TAU = 6.2831853;

fn interface_reflectance(ratio: vec3f, cosine: f32) -> vec3f {
    let amplitude = (ratio - 1.0) / (ratio + 1.0);
    return mix(amplitude * amplitude, vec3f(1.0), pow(saturate(1.0 - cosine) + 1e-6, 5.0));
}

// The eye's response, in linear sRGB, to two waves whose paths differ by `nanometres`. It is the Fourier transform of
// the paper's Gaussian fits to the CIE curves: X, Y, Z and X's second peak, in cycles a micrometre. `flip` is -1 where
// reflections have added half a cycle.
fn response(nanometres: f32, flip: vec3f) -> vec3f {
    let phase = TAU * nanometres * 1e-3;
    let centres = vec4f(1.681, 1.7953, 2.2084, 2.2399);
    let variances = vec4f(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    let areas = vec4f(0.84659, 1.00022, 1.00112, 0.15387);
    let peaks = areas * cos(centres * phase) * exp(-variances * phase * phase);
    let xyz = vec3f(peaks.x + peaks.w, peaks.yz) * flip;
    return mat3x3f(3.24045, -0.96927, 0.05564, -1.53714, 1.87601, -0.20403, -0.49853, 0.04156, 1.05723) * xyz;
}

// What a film reflects, over a base that alone would reflect `base` head on.
fn film_reflectance(film_ior: f32, nanometres: f32, base: vec3f, cosine: f32) -> vec3f {
    // A film with no thickness is air.
    let ior = mix(1.0, max(film_ior, 1.0), smoothstep(0.0, 0.03, nanometres));
    let inner_cosine = sqrt(saturate(1.0 - (1.0 - cosine * cosine) / (ior * ior)));
    let amplitude = sqrt(clamp(base, vec3f(), vec3f(0.9999)));
    let base_ior = (1.0 + amplitude) / (1.0 - amplitude);
    let top = interface_reflectance(vec3f(ior), cosine);
    let bottom = interface_reflectance(base_ior / ior, inner_cosine);

    // Airy's sum: its mean, and then its first two harmonics.
    let round_trip = clamp(top * bottom, vec3f(1e-5), vec3f(0.9999));
    let entering = 1.0 - top;
    let returning = entering * entering * bottom / (1.0 - round_trip);
    let path = 2.0 * ior * nanometres * inner_cosine;
    let first = response(path, select(vec3f(-1.0), vec3f(1.0), base_ior < vec3f(ior))) * sqrt(round_trip);
    let second = response(2.0 * path, vec3f(1.0)) * round_trip;
    return saturate(top + returning + 2.0 * (returning - entering) * (first + second));
}
