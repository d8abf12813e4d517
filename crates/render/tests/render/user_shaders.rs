//! Materials of the user's own.

use glam::{Quat, Vec2, Vec3};
use steadyframe_core::Span;
use steadyframe_gpu::Picture;
use steadyframe_render::{Access, AntiAliasing, EffectPipeline, Settings};
use steadyframe_scene::{
    AlphaMode, Asset, Clearcoat, ColorSpace, Drawable, Entity, Material, MaterialShader, Mesh, MorphWeights, Shader,
    Texture, TextureMap, Transform, Transmission,
};

use crate::added::Effect;
use crate::rig::{Rig, assert_near, card, count, differing, linear, plain, save, unlit};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

const SHIFT: &str = "fn vertex(in: Vertex, shift: vec3f, velocity: vec3f) -> Vertex {
    var out = in;
    out.position += shift + velocity * in.time;
    return out;
}";

/// `body` starts on line 3.
fn surface(parameters: &str, body: &str) -> Shader {
    let text =
        format!("fn surface(in: Fragment, {parameters}) -> Surface {{\nvar out = in.surface;\n{body}\nreturn out;\n}}");
    Shader::new("paint.wgsl", &text)
}

fn shift() -> MaterialShader {
    MaterialShader::new(Shader::new("shift.wgsl", SHIFT))
}

fn filled(color: [u8; 4]) -> Asset<Texture> {
    Texture::new(2, 2, color.repeat(4), ColorSpace::Srgb).unwrap().into()
}

/// A card that just fills a mono rig's view.
fn wall(rig: &mut Rig, material: Material, shader: MaterialShader) -> Entity {
    let wall = rig.card([2.0, 2.0], material, [0.0, 0.0, -1.0]);
    rig.scene.set_shader(wall, shader).unwrap();
    wall
}

fn middle(picture: &Picture) -> [u8; 4] {
    picture.pixel(picture.width / 2, picture.height / 2)
}

#[test]
fn values_textures_and_the_time_show_in_their_own_frame_over_the_parts_own_map() {
    let body = "out.base_color *= select(color * textureSample(map, smoothly, in.uv).rgb, vec3f(in.time), shows_time);";
    let shader = surface("color: vec3f, map: texture_2d<f32>, smoothly: sampler, shows_time: bool", body);
    let (mut rig, texture) = (Rig::mono(16, plain()), filled([255; 4]));
    let cyan = Material { base_color_map: Some(TextureMap::new(filled([0, 255, 255, 255]))), ..unlit(Vec3::ONE) };
    let wall = wall(&mut rig, cyan, MaterialShader::new(shader).with("color", 1.0));
    assert_eq!(middle(&rig.draw()), [0, 255, 255, 255], "a texture that is not given is white");
    rig.scene.shader_mut(wall).unwrap().set("map", texture.clone());
    rig.draw();
    let stalls = rig.renderer.stats().stalls;

    rig.scene.shader_mut(wall).unwrap().set("color", Vec3::Y);
    drop(rig.encode());
    assert_eq!(middle(&rig.frame()), GREEN);
    rig.scene.shader_mut(wall).unwrap().set("color", Vec3::ONE);
    rig.scene.write_texture(&texture, &BLUE.repeat(4)).unwrap();
    assert_eq!(middle(&rig.frame()), BLUE);
    rig.scene.shader_mut(wall).unwrap().set("shows_time", true);
    rig.time.game_time = Span::from_secs(3600 * 1000) + Span::from_millis(490);
    assert!((linear(middle(&rig.frame())[1]) - 0.5).abs() < 0.005, "the time is as exact after 1,000 hours");
    rig.scene.set_shader(wall, None).unwrap();
    rig.run_until(|_, picture| middle(picture) == [0, 255, 255, 255]);
    assert_eq!(rig.renderer.stats().stalls, stalls);
}

#[test]
fn a_surface_is_lit_like_a_material_of_the_same_values_in_both_eyes_with_foveation_and_ambient_occlusion() {
    let mut rig = Rig::stereo(128, Settings { foveation: true, anti_aliasing: AntiAliasing::Msaa, ..plain() });
    (rig.set().sun.intensity, rig.set().ambient_occlusion) = (2.0, Some(Default::default()));
    let gold = Material { metallic: 1.0, roughness: 0.3, ..Material::colored(Vec3::new(0.9, 0.6, 0.2)) };
    let ball = rig.add(Mesh::sphere(0.5, 24, 12), gold, [0.0, 0.0, -1.0]);
    let expected = rig.draw();
    rig.scene.override_material(ball, Asset::new(Material::default())).unwrap();
    assert!(differing(&expected, &rig.draw(), 20) > 1000);
    let body = "out.base_color = vec3f(0.9, 0.6, 0.2); out.metallic = 1.0; out.roughness = roughness;";
    rig.scene.set_shader(ball, MaterialShader::new(surface("roughness: f32", body)).with("roughness", 0.3)).unwrap();
    assert_eq!(differing(&expected, &rig.draw(), 1), 0);
}

#[test]
fn a_displaced_skinned_mesh_has_the_picture_and_the_shadow_of_one_that_stands_there() {
    let mut rig = Rig::mono(96, plain());
    (rig.set().sun.intensity, rig.set().sun.shadow_distance) = (3.0, 4.0);
    rig.card([20.0, 20.0], Material::default(), [0.0, 0.0, -1.8]);
    let (blob, joints) = crate::deform::blob(&mut rig);
    rig.place(joints[1]).rotation = Quat::from_rotation_z(0.6);
    rig.scene.get_mut::<MorphWeights>(blob).unwrap().0 = vec![0.8, 0.3];
    let expected = rig.draw();

    // Far out of view and out of the shadow map, and scaled, as the margin is in metres at any scale.
    joints.iter().for_each(|&joint| rig.place(joint).translation.x += 30.0);
    rig.place(blob).scale = Vec3::splat(0.01);
    rig.scene.set_shader(blob, shift().with("shift", Vec3::X * -30.0)).unwrap();
    assert!(differing(&expected, &rig.draw(), 20) > 300, "with no margin it is culled");
    rig.scene.shader_mut(blob).unwrap().margin = 30.0;
    let displaced = rig.frame();
    assert!(differing(&expected, &displaced, 8) < 12, "{}", save("displaced", &displaced));
}

#[test]
fn what_a_shader_cuts_out_casts_no_shadow_and_is_not_picked() {
    let mut rig = Rig::mono(64, plain());
    (rig.set().sun.intensity, rig.set().sun.direction) = (3.0, Vec3::new(0.0, 1.0, 1.0));
    rig.scene.environment.intensity = 0.0;
    let back = rig.card([20.0, 20.0], Material::default(), [0.0, 0.0, -3.0]);
    let half = rig.card([0.5, 0.5], Material::colored(Vec3::X), [0.25, 0.0, -2.0]);
    let expected = rig.draw();
    rig.scene.despawn(half).unwrap();
    let whole = rig.card([1.0, 0.5], Material::colored(Vec3::X), [0.0, 0.0, -2.0]);
    assert!(differing(&expected, &rig.draw(), 40) > 80, "the other half covers 64 pixels, and its shadow more");
    for (body, alpha_mode) in [
        ("if in.uv.x < 0.5 { discard; }", AlphaMode::Opaque),
        ("out.alpha = in.uv.x;", AlphaMode::Mask { cutoff: 0.5 }),
    ] {
        rig.scene.set_shader(whole, MaterialShader::new(surface("", body))).unwrap();
        rig.scene.appearance_mut(whole).unwrap().alpha_mode = Some(alpha_mode);
        let picture = rig.draw();
        assert!(differing(&expected, &picture, 40) < 8, "{}", save("cut-out", &picture));
        let (pick, mut hit) = (rig.renderer.pick(Vec3::X * -0.25, Vec3::NEG_Z), None);
        rig.run_until(|rig, _| {
            rig.renderer.poll();
            hit = pick.try_recv().ok();
            hit.is_some()
        });
        assert_eq!(hit.flatten().unwrap().entity, back);
    }
}

#[test]
fn motion_comes_from_the_last_frames_time_and_values() {
    let wgsl = "#import steadyframe::picture::motion_at
        @fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
            return vec4f(-motion_at(uv).x * 10.0, 0.0, 0.0, 1.0);
        }";
    let mut rig = Rig::mono(64, plain());
    rig.renderer.add_pass(Effect(EffectPipeline::new(wgsl), Access::ReadMotion));
    let wall = wall(&mut rig, unlit(Vec3::ONE), shift());
    rig.draw_frames(2);
    // A tenth of a metre is a twentieth of the view.
    let assert_moves = |picture: Picture, metres: f32| {
        let moved = linear(middle(&picture)[0]) / 5.0;
        assert!((moved - metres).abs() < 0.003, "{moved} m");
    };
    rig.scene.shader_mut(wall).unwrap().set("shift", Vec3::X * 0.3);
    drop(rig.encode());
    rig.scene.shader_mut(wall).unwrap().set("shift", Vec3::X * 0.1);
    assert_moves(rig.frame(), 0.1);
    assert_moves(rig.frame(), 0.0);
    rig.scene.shader_mut(wall).unwrap().set("velocity", Vec2::X * 5.0);
    rig.frame();
    assert_moves(rig.frame(), 0.05);
}

#[test]
fn a_new_version_comes_with_no_gap_or_stall_and_a_broken_one_leaves_the_last_good_one() {
    let (mut rig, shader) = (Rig::mono(16, plain()), Asset::new(surface("", "out.base_color = vec3f(1, 0, 0);")));
    wall(&mut rig, unlit(Vec3::ONE), MaterialShader::new(shader.clone()).with("color", Vec3::Y));
    assert_eq!(middle(&rig.draw()), RED);
    let stalls = rig.renderer.stats().stalls;
    // More than are kept, so that a number is used again.
    for (body, old, new) in
        [("color", RED, GREEN), ("color.xzy", GREEN, BLUE), ("color.yxz", BLUE, RED), ("color", RED, GREEN)]
    {
        rig.scene.write_shader(&shader, surface("color: vec3f", &format!("out.base_color = {body};")));
        rig.run_until(|_, picture| {
            assert!([old, new].contains(&middle(picture)), "{:?}", middle(picture));
            middle(picture) == new
        });
    }
    assert_eq!(rig.renderer.stats().stalls, stalls);

    let whole = |text| Shader::new("paint.wgsl", text);
    for (broken, words) in [
        (surface("", "out.base_color = ;"), ["paint.wgsl:3:", "expected expression"]),
        (surface("", "\nout.colour = 1.0;"), ["paint.wgsl:4:", "colour"]),
        (surface("", "out.alpha = f32(in.uv + in.normal);"), ["paint.wgsl:3:", "error"]),
        (surface("place: mat4x4f", ""), ["paint.wgsl:1:", "`place` has to be a number"]),
        (whole("\nfn surface(uv: vec2f) -> vec4f { return vec4f(); }"), ["paint.wgsl:2:", "take a `Fragment`"]),
        (whole("\nfn vertex(in: Vertex) -> Vertex { discard; }"), ["paint.wgsl:2:", "`vertex` cannot discard"]),
        (whole(&format!("{SHIFT}\n@group(1) @binding(0) var<uniform> gain: f32;")), ["paint.wgsl:6:", "`gain`"]),
        (whole(""), ["paint.wgsl", "neither"]),
        // Only an unlit variant has the fault, so the check passes.
        (surface("", "#ifndef LIT\nnonsense();\n#endif"), ["paint.wgsl:4:", "nonsense"]),
    ] {
        rig.scene.write_shader(&shader, broken);
        rig.draw();
        assert_eq!(middle(&rig.draw()), GREEN);
        let error = rig.renderer.shader_error(&shader).unwrap();
        assert!(words.iter().all(|words| error.contains(words)), "no {words:?} in {error}");
    }
    rig.scene.write_shader(&shader, surface("", ""));
    assert_eq!((middle(&rig.draw()), rig.renderer.shader_error(&shader)), ([255; 4], None));
}

#[test]
fn a_material_whose_shader_has_never_compiled_is_drawn_without_it() {
    let mut rig = Rig::mono(16, plain());
    wall(&mut rig, unlit(Vec3::Z), MaterialShader::new(Shader::new("junk.wgsl", "junk")));
    assert_eq!(middle(&rig.draw()), BLUE);
}

#[test]
fn a_preloaded_shader_blends_in_the_frame_that_spawns_it_and_survives_a_change_of_settings() {
    let mut rig = Rig::mono(16, plain());
    rig.card([4.0, 4.0], unlit(Vec3::Z), [0.0, 0.0, -2.0]);
    rig.draw();
    let stalls = rig.renderer.stats().stalls;
    let shader = Some(MaterialShader::new(surface("", "out.alpha = 0.5;")));
    let drawable = Drawable::new(card(2.0, 2.0), Material { shader, alpha_mode: AlphaMode::Blend, ..unlit(Vec3::X) });
    rig.run_until(|rig, _| rig.renderer.preload(drawable.parts()).unwrap().is_done());
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), drawable));
    rig.set().anti_aliasing = AntiAliasing::Msaa;
    rig.run_until(|rig, picture| {
        assert_near(middle(picture), [188, 0, 188, 255], 2);
        rig.renderer.stats().samples > 1
    });
    assert_eq!((count(&rig.frame(), |pixel| pixel == BLUE), rig.renderer.stats().stalls), (0, stalls));
}

#[test]
fn a_shader_keeps_the_finishes_of_glass_with_many_maps_and_can_change_them() {
    let map = || Some(TextureMap::new(filled([200, 180, 160, 255])));
    let glass = Material {
        base_color_map: map(),
        emissive_map: map(),
        metallic_roughness_map: map(),
        transmission: Some(Transmission { factor: 1.0, map: map() }),
        clearcoat: Some(Clearcoat { factor: 1.0, map: map(), roughness_map: map(), ..Default::default() }),
        ..Material::default()
    };
    let mut rig = Rig::mono(32, plain());
    rig.card([2.0, 4.0], unlit(Vec3::X), [1.0, 0.0, -2.0]);
    let ball = rig.add(Mesh::sphere(0.6, 16, 8), glass, [0.0, 0.0, -1.0]);
    let expected = rig.draw();
    let shader = surface("clearness: f32", "#ifdef TRANSMISSION\nout.transmission *= clearness;\n#endif");
    rig.scene.set_shader(ball, MaterialShader::new(shader).with("clearness", 1.0)).unwrap();
    assert_eq!(differing(&expected, &rig.draw(), 1), 0);
    rig.scene.shader_mut(ball).unwrap().set("clearness", 0.0);
    assert!(differing(&expected, &rig.frame(), 20) > 200);
}
