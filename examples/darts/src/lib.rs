//! Darts on a terrace. Take a dart from the stand, and throw it: a round is three turns of three.

use std::f32::consts::TAU;

use steadyframe::Result;
use steadyframe::kit::egui::Slider;
use steadyframe::prelude::*;
use steadyframe::scene::Aabb;

/// The bull, at the regulation height and distance. The thrower starts at the origin, on the floor.
pub const BOARD: Vec3 = Vec3::new(0.0, 1.73, -2.37);
/// Where the three darts wait, point down.
pub const STAND: [Vec3; 3] = [Vec3::new(0.35, 1.19, -0.95), Vec3::new(0.42, 1.19, -0.95), Vec3::new(0.49, 1.19, -0.95)];
/// The darts of a round.
pub const ROUND: usize = 9;

const SCORE_BOARD: Vec3 = Vec3::new(-1.1, 1.7, -2.41);
const MENU: Transform = Transform::from_xyz(1.05, 2.2, -2.4).with_scale(2.6);
const PEDESTAL: Transform = Transform::from_xyz(1.55, 1.0, -1.75);
/// From a dart's origin to where its point leaves what it is stuck in.
const POINT: f32 = 0.05;
/// A box around a dart, which is easier to point at than the dart.
const HANDLE: Aabb = Aabb { min: Vec3::new(-0.03, -0.03, -0.06), max: Vec3::new(0.03, 0.03, 0.12) };
/// How long a turn's darts stay in the board.
const PAUSE: Span = Span::from_millis(1500);
const GOLD: [f32; 4] = [1.0, 0.6, 0.12, 1.0];

/// A resource: the points so far.
#[derive(Debug, Default)]
pub struct Score {
    /// What each dart of this round scored.
    pub throws: Vec<u32>,
    /// The highest total of a whole round.
    pub best: u32,
}

impl Score {
    /// The sum of this round.
    pub fn total(&self) -> u32 {
        self.throws.iter().sum()
    }
}

/// What a dart scores at a point of the board's face, in metres from the bull.
pub fn points(at: Vec2) -> u32 {
    const CLOCKWISE: [u32; 20] = [20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5];
    let sector = CLOCKWISE[(at.x.atan2(at.y) / TAU * 20.0).round().rem_euclid(20.0) as usize];
    match at.length() * 1000.0 {
        ..6.35 => 50,
        6.35..15.9 => 25,
        99.0..107.0 => 3 * sector,
        162.0..170.0 => 2 * sector,
        15.9..162.0 => sector,
        _ => 0,
    }
}

steadyframe::android_main!(run);

/// Runs the game on a headset if there is one, else in a window, else headless.
pub fn run() -> Result {
    app()?.run()?;
    Ok(())
}

/// The whole game, ready to run or to test.
pub fn app() -> Result<App> {
    let mut app = App::new("Darts");
    app.options.origin = Origin::Floor;
    let to_sun = Vec3::new(-0.5, 0.62, 0.6).normalize();
    app.scene.environment.map = Environment::daylight(to_sun).into();
    app.graphics.sky = Some(Sky::default());
    app.graphics.sun = Sun { intensity: 2.6, direction: to_sun, shadow_distance: 7.0, ..app.graphics.sun };
    app.scene.spawn_model(&Model::load(embed!("room.glb"))?, Transform::IDENTITY);
    app.add_teleport();
    app.add_snap_turn();
    app.preload_text();
    app.preload_panels();
    app.preload_lines();
    app.preload_audio();

    let (dart, product) = (Model::load(embed!("dart.glb"))?, Model::load(embed!("lamp.glb"))?);
    let game = Game {
        board: app.scene.spawn_model(&Model::dartboard(), Transform::from_translation(BOARD)),
        darts: STAND.map(|_| app.scene.spawn_model(&dart, Transform::IDENTITY)),
        lamp: app.scene.spawn_model(&product, PEDESTAL),
        finishes: product.variants().to_vec(),
        finish: 0,
        thud: Sound::load(embed!("thud.wav"))?,
        chime: Sound::load(embed!("chime.wav"))?,
        volume: 0.8,
        next_turn: None,
    };
    app.add_extension(game);
    Ok(app)
}

struct Game {
    board: Entity,
    darts: [Entity; 3],
    lamp: Entity,
    finishes: Vec<String>,
    finish: usize,
    thud: Sound,
    chime: Sound,
    volume: f32,
    /// The game time at which the darts go back to the stand.
    next_turn: Option<Span>,
}

/// A component: the hand that threw a dart.
struct Thrower(Side);

impl Extension for Game {
    fn start(&mut self, app: &mut App) -> Result {
        self.return_darts(app)
    }

    fn update(&mut self, app: &mut App, time: FrameTime) -> Result {
        for Release { entity, side, .. } in app.releases().to_vec() {
            app.scene.remove::<Grabbable>(entity);
            app.scene.insert(entity, (Thrower(side),))?;
            app.add_trail(entity, Trail::new(Span::from_millis(300)).color(GOLD).width(0.012))?;
        }
        for dart in self.darts {
            self.fly(app, dart, time)?;
        }
        if self.next_turn.is_some_and(|due| time.game_time >= due) {
            self.return_darts(app)?;
        }
        show_score(app);
        self.show_menu(app)?;
        let turn = Quat::from_rotation_y(0.4 * time.game_time.as_secs_f32());
        Ok(app.scene.set_transform(self.lamp, PEDESTAL.with_rotation(turn))?)
    }
}

impl Game {
    fn return_darts(&mut self, app: &mut App) -> Result {
        self.next_turn = None;
        for (dart, place) in self.darts.into_iter().zip(STAND) {
            app.scene.remove::<Flight>(dart);
            app.scene.remove::<Trail>(dart);
            let upright = Transform::from_translation(place).looking_at(place - Vec3::Y, Vec3::Z);
            // A controller's handle leans back by about a radian from where it points.
            let held = GripPose(Transform::IDENTITY.with_rotation(Quat::from_rotation_x(-1.0)));
            app.scene.insert(dart, (upright, Grabbable, GrabBounds(HANDLE), held, Throwable::default()))?;
        }
        Ok(())
    }

    /// Points a flying dart along its path, and sticks it in whatever it has met since the last frame.
    fn fly(&mut self, app: &mut App, dart: Entity, time: FrameTime) -> Result {
        let Some(flight) = app.scene.get::<Flight>(dart).map(|flight| *flight) else { return Ok(()) };
        let hit = flight.hit(&app.scene, time, |part| !self.darts.contains(&part.root));
        let (to, ahead) = (flight.position_at(time.game_time), flight.velocity_at(time.game_time).normalize_or_zero());
        let place = hit.map_or(to, |hit| hit.point - ahead * POINT);
        app.scene.set_transform(dart, Transform::from_translation(place).looking_at(place + ahead, Vec3::Y))?;
        // A dart that is thrown far enough hits nothing.
        if hit.is_none() && to.y > -1.0 {
            return Ok(());
        }
        app.scene.remove::<Flight>(dart);
        let on_board = hit.filter(|hit| hit.root == self.board);
        self.land(app, dart, on_board.map_or(0, |hit| points((hit.point - BOARD).truncate())));
        Ok(())
    }

    fn land(&mut self, app: &mut App, dart: Entity, points: u32) {
        app.play_sound(&self.thud).on(dart).near(2.0).pitch(if points > 0 { 1.0 } else { 1.5 });
        if points >= 40 {
            app.play_sound(&self.chime).at(SCORE_BOARD).near(1.5);
        }
        if let Some(Thrower(side)) = app.scene.remove(dart) {
            app.pulse(side, 0.3 + points as f32 / 100.0, Span::from_millis(40));
        }
        let now = app.time().game_time;
        let score = app.resource::<Score>();
        if score.throws.len() == ROUND {
            score.throws.clear();
        }
        score.throws.push(points);
        if score.throws.len() == ROUND {
            score.best = score.best.max(score.total());
        }
        if score.throws.len().is_multiple_of(STAND.len()) {
            self.next_turn = Some(now + PAUSE);
        }
    }

    fn show_menu(&mut self, app: &mut App) -> Result {
        app.panel("Menu", MENU, |ui, app| {
            ui.heading("Darts");
            ui.label("Grip a dart, swing, and let go. Push the right stick forward to teleport.");
            if ui.button("New round").clicked() {
                app.resource::<Score>().throws.clear();
                self.return_darts(app)?;
            }
            ui.add(Slider::new(&mut self.volume, 0.0..=1.0).show_value(false).text("Volume"));
            app.set_volume(self.volume);
            ui.separator();
            ui.label("The lamp's finish");
            for (index, name) in self.finishes.iter().enumerate() {
                if ui.radio_value(&mut self.finish, index, name).changed() {
                    app.scene.set_variant(self.lamp, name.as_str())?;
                }
            }
            ui.separator();
            if ui.button("Quit").clicked() {
                app.exit();
            }
            Ok(())
        })
    }
}

fn show_score(app: &mut App) {
    let score = app.resource::<Score>();
    let (throws, total, best) = (score.throws.clone(), score.total(), score.best);
    app.text(SCORE_BOARD + Vec3::Y * 0.3, total).size(0.26).color(GOLD);
    for index in 0..ROUND {
        let place = SCORE_BOARD + Vec3::new((index % 3) as f32 * 0.22 - 0.22, 0.06 - (index / 3) as f32 * 0.13, 0.0);
        app.text(place, throws.get(index).map_or("·".into(), u32::to_string)).size(0.1);
    }
    app.text(SCORE_BOARD - Vec3::Y * 0.38, format_args!("Best {best}")).size(0.07).color(GOLD);
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tutorial.md")]
struct Tutorial;
