// Estevez and Kulla's "Charlie" sheen, as KHR_materials_sheen defines it.

#define_import_path steadyframe::sheen

// Under this roughness the rim is thinner than a pixel.
const LEAST_ROUGHNESS = 0.07;

// The paper's fit to the logarithm of the shadowing.
fn shadowing_curve(cosine: f32, width: f32) -> f32 {
    let smoothness = (1.0 - width) * (1.0 - width);
    let fit = mix(vec4f(21.5473, 3.82987, 0.19823, -1.9776), vec4f(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    return fit.x / (1.0 + fit.y * pow(max(cosine, 1e-6), fit.z)) + fit.w * cosine + mix(-4.32054, -4.85967, smoothness);
}

fn shadowing(cosine: f32, width: f32) -> f32 {
    let curve = shadowing_curve(min(cosine, 1.0 - cosine), width);
    return exp(select(2.0 * shadowing_curve(0.5, width) - curve, curve, cosine < 0.5));
}

// The BRDF times π and the light's cosine.
fn sheen_lobe(roughness: f32, n_l: f32, n_v: f32, n_h: f32) -> f32 {
    let width = max(roughness * roughness, LEAST_ROUGHNESS * LEAST_ROUGHNESS);
    let fibres = (1.0 + 0.5 / width) * pow(max(1.0 - n_h * n_h, 1e-6), 0.5 / width);
    // The specification keeps the visibility under 1, or the rim would give out more light than it gets.
    return fibres * min(0.25 / ((1.0 + shadowing(n_v, width) + shadowing(n_l, width)) * n_v), n_l);
}

// The share of uniform light that the lobe reflects. It is a least-squares fit to the lobe's integral, in place of a
// table and its binding: the error's standard deviation is 0.011, and it is largest, 0.1, at the very rim.
fn sheen_albedo(roughness: f32, n_v: f32) -> f32 {
    let rough = max(roughness, LEAST_ROUGHNESS);
    let ratio = n_v / rough;
    let by_angle = 0.3389 * n_v - 1.5885 * sqrt(n_v) - ratio * (1.1611 + 0.2445 * ratio);
    return min(exp2(0.8046 * rough + 0.1767 / rough - 0.809 + by_angle), 1.0);
}
