// Now and then a thin slice slips sideways.
fn vertex(in: Vertex, glitch: f32) -> Vertex {
    var out = in;
    let slice = floor(in.position.y * 14.0) + floor(in.time * 8.0) * 7.0;
    let chance = fract(sin(slice * 12.9898) * 43758.5);
    out.position.x += step(0.96, chance) * glitch;
    return out;
}

// The model's own texture in one colour, with a bright rim and scan lines that drift up.
fn surface(in: Fragment, color: vec3f) -> Surface {
    var out = in.surface;
    let shade = dot(out.base_color, vec3f(0.3, 0.6, 0.1));
    let rim = pow(1.0 - abs(dot(in.normal, in.to_eye)), 2.0);
    let lines = 0.7 + 0.3 * sin((in.position.y * 60.0 - in.time) * 6.2832);
    out.base_color = vec3f(0.0);
    out.emissive = color * (0.2 + 1.5 * shade + 2.5 * rim);
    out.alpha = (0.65 + 0.35 * rim) * lines;
    return out;
}
