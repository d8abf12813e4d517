//! Panels: used by scripted hands with no GPU, and seen in the pictures that the host gets.

use std::cell::RefCell;
use std::rc::Rc;

use steadyframe::TestRun;
use steadyframe::core::{Joint, Pose};
use steadyframe::kit::egui::{self, Color32};
use steadyframe::prelude::*;
use steadyframe::render::AntiAliasing;

use crate::rig::{self, Rig, SIDE};

const TOP: Vec3 = Vec3::new(0.0, 0.1, -0.6);
const HAND: Vec3 = Vec3::new(0.1, -0.2, -0.1);

#[derive(Clone, Default)]
struct Seen {
    clicks: u32,
    is_hovered: bool,
    slider: f32,
}

/// A menu with a button, a slider, and more rows than fit.
struct Menu {
    test: TestRun,
    seen: Rc<RefCell<Seen>>,
}

impl Menu {
    fn on(mut app: App) -> Self {
        let seen = Rc::new(RefCell::new(Seen::default()));
        let state = seen.clone();
        app.on_update(move |app, _| {
            let state = &mut *state.borrow_mut();
            app.panel(Panel::new("Menu").height(0.25), TOP, |ui, _| {
                let button = ui.button("Play");
                (state.clicks, state.is_hovered) = (state.clicks + u32::from(button.clicked()), button.hovered());
                ui.add(egui::Slider::new(&mut state.slider, 0.0..=1.0).show_value(false).text("volume"));
                (0..40).for_each(|row| _ = ui.label(format!("row {row}")));
            });
            Ok(())
        });
        let mut test = app.test().unwrap();
        test.frames(2).unwrap();
        Self { test, seen }
    }

    fn new() -> Self {
        Self::on(App::new("test"))
    }

    fn find(&mut self, text: &str) -> Option<Vec3> {
        self.test.app().find_on_panel("Menu", text)
    }

    fn play(&mut self, script: InputScript) -> Seen {
        self.test.play(script).unwrap();
        self.test.frames(2).unwrap();
        self.seen.borrow().clone()
    }

    fn point_at(&mut self, side: Side, text: &str, shift: Vec3) -> Seen {
        let target = self.find(text).unwrap() + shift;
        self.play(InputScript::new().point_at(side, HAND, target))
    }

    /// Moves the right index finger's tip through points, one for each frame.
    fn poke(&mut self, points: impl IntoIterator<Item = Vec3>) -> u32 {
        for point in points {
            let joint = Joint { pose: Pose { position: point.into(), ..Pose::IDENTITY }, radius: 0.008 };
            self.test.hand(Side::Right).joints = Some([joint; Joint::COUNT]);
            self.test.frames(1).unwrap();
        }
        self.seen.borrow().clicks
    }
}

fn click(side: Side) -> InputScript {
    InputScript::new().click(side, Button::Select)
}

fn press(side: Side) -> InputScript {
    InputScript::new().press(side, Button::Select)
}

fn release(side: Side) -> InputScript {
    InputScript::new().release(side, Button::Select)
}

#[test]
fn either_hand_hovers_and_clicks_by_ray_and_its_pointer_is_drawn() {
    let mut menu = Menu::new();
    assert!(menu.test.app().lines().is_empty());
    for (clicks, side) in (1..).zip(Side::BOTH) {
        menu.point_at(side, "row 1", Vec3::ZERO);
        assert_eq!(menu.play(click(side)).clicks, clicks - 1);
        assert!(menu.point_at(side, "Play", Vec3::ZERO).is_hovered);
        assert_eq!(menu.play(click(side)).clicks, clicks);
    }
    let (button, lines) = (menu.find("Play").unwrap(), menu.test.app().lines());
    assert!(lines.iter().any(|line| line[0].distance(HAND) < 1e-4 && line[1].distance(button) < 0.01), "{lines:?}");
    assert!(menu.test.app().gpu().is_none());
}

#[test]
fn a_finger_clicks_once_from_the_front_however_it_slants_or_trembles_and_never_from_behind() {
    let mut menu = Menu::new();
    let button = menu.find("Play").unwrap();
    let path = |depths: &'static [f32]| depths.iter().map(move |&z| button + Vec3::new(0.0, 0.7 * z.min(0.0), z));
    assert_eq!(menu.poke(path(&[-0.2, -0.05, -0.01, 0.02, 0.2])), 0);
    assert_eq!(menu.poke(path(&[0.04, 0.02, 0.007, 0.009, 0.007, 0.01, 0.0, -0.02, -0.05, 0.0, 0.03, 0.2])), 1);
    // A jab that passes the face within one frame.
    assert_eq!(menu.poke(path(&[0.09, -0.03, -0.2, -0.2])), 2);
}

#[test]
fn a_drag_goes_on_beyond_the_edge_and_the_other_hand_does_not_disturb_it() {
    let mut menu = Menu::new();
    menu.point_at(Side::Left, "volume", Vec3::NEG_X * 0.1);
    let middle = menu.play(press(Side::Left)).slider;
    assert!((0.3..0.7).contains(&middle), "{middle}");
    assert_eq!(menu.point_at(Side::Right, "Play", Vec3::ZERO).slider, middle);
    assert_eq!(menu.point_at(Side::Left, "volume", Vec3::X).slider, 1.0);
}

#[test]
fn a_press_whose_hand_or_focus_is_lost_neither_clicks_nor_moves_a_slider() {
    let mut menu = Menu::new();
    menu.point_at(Side::Right, "Play", Vec3::ZERO);
    menu.play(press(Side::Right));
    menu.test.set_focus(false);
    assert_eq!(menu.play(release(Side::Right)).clicks, 0);
    menu.test.set_focus(true);

    menu.point_at(Side::Right, "volume", Vec3::NEG_X * 0.1);
    let dragged = menu.play(press(Side::Right)).slider;
    menu.test.hand(Side::Right).aim = None;
    menu.test.frames(3).unwrap();
    assert!(dragged > 0.0 && menu.seen.borrow().slider == dragged);
}

#[test]
fn the_stick_and_a_drag_scroll() {
    let mut menu = Menu::new();
    menu.point_at(Side::Right, "row 3", Vec3::ZERO);
    menu.play(InputScript::new().stick(Side::Right, Vec2::NEG_Y).wait(Span::from_millis(2500)));
    assert!(menu.test.app().input.is_captured(Side::Right));
    menu.play(InputScript::new().stick(Side::Right, Vec2::ZERO).wait(Span::from_millis(500)));
    assert!(menu.find("Play").is_none() && menu.test.app().panel_texts("Menu").ends_with(&["row 38", "row 39"]));

    let before = menu.find("row 35").unwrap();
    menu.point_at(Side::Right, "row 35", Vec3::ZERO);
    menu.play(press(Side::Right));
    menu.play(InputScript::new().point_at(Side::Right, HAND, before - Vec3::Y * 0.05));
    assert!((before.y - menu.find("row 35").unwrap().y - 0.05).abs() < 0.005);
}

#[test]
fn a_press_on_a_panel_grabs_nothing_behind_it_and_a_mesh_in_front_blocks_it() {
    let mut app = App::new("test");
    let wall = Drawable::new(Mesh::cuboid(Vec3::new(3.0, 3.0, 0.1)), Material::default());
    let wall = app.scene.spawn((wall, Transform::from_xyz(0.0, 0.0, -0.8), Grabbable));
    let mut menu = Menu::on(app);
    menu.point_at(Side::Right, "Play", Vec3::ZERO);
    menu.play(press(Side::Right));
    assert_eq!(menu.test.app().held(Side::Right), None);
    assert_eq!(menu.play(release(Side::Right)).clicks, 1);

    menu.test.app().scene.set_transform(wall, Transform::from_xyz(0.0, 0.0, -0.4)).unwrap();
    menu.test.frames(1).unwrap();
    menu.play(press(Side::Right));
    assert_eq!(menu.test.app().held(Side::Right), Some(wall));
    assert_eq!(menu.play(release(Side::Right)).clicks, 1);
}

/// Fills a panel with one colour.
fn fill(ui: &mut egui::Ui, color: Color32) {
    ui.ctx().debug_painter().rect_filled(ui.ctx().viewport_rect(), 0.0, color);
}

/// A square that is 32 pixels wide at 1 m. It asks for a layer, which this host does not have.
fn square(name: &str) -> Panel<'_> {
    Panel::new(name).width(0.5).height(0.5).pixels_per_point(0.25).layer()
}

#[test]
fn a_panel_in_a_hand_is_latched_with_it_from_its_first_frame() {
    let mut app = rig::app();
    app.on_update(|app, _| {
        app.panel(square("held"), (Side::Left, Transform::from_xyz(0.0, 0.25, -1.0)), |ui, _| fill(ui, Color32::WHITE));
        Ok(())
    });
    let mut rig = Rig::start(app);
    rig.display().hands[Side::Left].grip = Some(Pose::IDENTITY);
    for x in [0.25, -0.4, 0.1] {
        let mut moved = rig.display().hands;
        moved[Side::Left].grip = Some(Pose { position: [x, 0.0, 0.0], ..Pose::IDENTITY });
        rig.display().after_encode = Some(moved);
        rig.frames(1);
        assert!((rig.marker_x() - x * SIDE as f32 / 2.0).abs() < 0.25, "{} for {x}", rig.marker_x());
    }
}

#[test]
fn each_frame_shows_its_own_content_under_taa_and_images_outlive_the_device() {
    let (mut app, mut image) = (rig::app(), None);
    app.graphics.anti_aliasing = AntiAliasing::Taa;
    app.on_update(move |app, time| {
        app.panel(square("tinted"), Vec3::new(0.0, 0.25, -1.0), |ui, _| {
            let yellow = || egui::ColorImage::filled([2, 2], Color32::YELLOW);
            let image = image.get_or_insert_with(|| ui.ctx().load_texture("yellow", yellow(), Default::default()));
            let (all, tint) = (ui.ctx().viewport_rect(), Color32::from_gray(40 * time.index as u8));
            ui.ctx().debug_painter().image(image.id(), all, egui::Rect::ZERO, tint);
        });
        Ok(())
    });
    let mut rig = Rig::start(app);
    for frame in 0..5 {
        if frame == 3 {
            rig.replace_device();
        }
        rig.frames(1);
        let (expected, [red, _, blue, _]) =
            (40 * rig.app().time().index as u8, rig.picture().pixel(SIDE / 2, SIDE / 2));
        assert!(red.abs_diff(expected) <= 1 && blue == 0, "{red} for {expected} in frame {frame}");
    }
}

#[test]
fn from_afar_fine_stripes_are_an_even_grey() {
    let mut app = rig::app();
    app.on_update(|app, _| {
        app.panel(square("stripes").pixels_per_point(1.0), Vec3::new(0.0, 0.25, -1.1), |ui, _| {
            fill(ui, Color32::BLACK);
            for x in (0..500u16).step_by(6).map(f32::from) {
                ui.ctx().debug_painter().rect_filled(
                    egui::Rect::from_x_y_ranges(x..=x + 3.0, 0.0..=500.0),
                    0.0,
                    Color32::WHITE,
                );
            }
        });
        Ok(())
    });
    let mut rig = Rig::start(app);
    rig.frames(1);
    let picture = rig.picture();
    let row: Vec<_> = (54..74).map(|x| picture.pixel(x, SIDE / 2)[1]).collect();
    // Half of the light is 188 in sRGB.
    assert!(row.iter().all(|value| value.abs_diff(188) < 20), "{row:?}");
}

#[test]
#[cfg(feature = "text")]
fn preloaded_panels_and_text_show_nothing_until_they_are_used_and_then_stall_no_frame() {
    let mut app = rig::app();
    app.preload_panels();
    app.preload_text();
    app.on_update(|app, time| {
        if time.index > 1 {
            app.panel(square("late"), Vec3::new(0.0, 0.25, -1.0), |ui, _| fill(ui, Color32::BLUE));
            app.text(Vec3::new(0.0, 0.0, -1.0), "l").size(4.0);
        }
        Ok(())
    });
    let mut rig = Rig::start(app);
    let mut next = || {
        rig.frames(1);
        (rig.picture(), rig.app().renderer().unwrap().stats().stalls)
    };
    let ((empty, before), (both, after)) = (next(), next());
    assert!(empty.rgba.chunks(4).all(|pixel| pixel == [0, 0, 0, 255]) && before == after);
    assert_eq!([52, 60].map(|x| both.pixel(x, SIDE / 2)), [[0, 0, 255, 255], [255; 4]], "the text lies on the panel");
}
