//! What a script can see and do. It has no files, no modules and no clock but the frame's.

use glam::{DQuat, DVec3};
use rhai::packages::{
    BasicArrayPackage, BasicMapPackage, BasicMathPackage, CorePackage, LogicPackage, MoreStringPackage, Package,
};
use rhai::{Dynamic, Engine, EvalAltResult, FLOAT, INT, Map};
use steadyframe_core::{FrameTime, Side};
use steadyframe_scene::Transform;

use crate::Input;

/// The operations of one call: a few milliseconds. With more, an endless loop costs more than one refresh before it is
/// stopped; fewer would stop honest loops over a few thousand things.
pub const MAX_OPERATIONS: u64 = 100_000;
/// The most characters of a string, and items of an array or a map. More lets one operation take longer than a frame.
const MAX_ITEMS: usize = 100_000;
/// Nested calls, and nested expressions. Rhai recurses on the loop's stack, and an unoptimised build overflows it at
/// a few times this.
const MAX_DEPTH: usize = 32;

type Answer<T> = Result<T, Box<EvalAltResult>>;

pub fn engine() -> Engine {
    let mut engine = Engine::new_raw();
    CorePackage::new().register_into_engine(&mut engine);
    LogicPackage::new().register_into_engine(&mut engine);
    BasicMathPackage::new().register_into_engine(&mut engine);
    BasicArrayPackage::new().register_into_engine(&mut engine);
    BasicMapPackage::new().register_into_engine(&mut engine);
    MoreStringPackage::new().register_into_engine(&mut engine);
    engine
        .set_max_operations(MAX_OPERATIONS)
        .set_max_string_size(MAX_ITEMS)
        .set_max_array_size(MAX_ITEMS)
        .set_max_map_size(MAX_ITEMS)
        .set_max_call_levels(MAX_DEPTH)
        .set_max_expr_depths(MAX_DEPTH * 2, MAX_DEPTH * 2)
        .set_fail_on_invalid_map_property(true)
        .on_print(|text| tracing::info!("{text}"))
        .on_debug(|text, _, position| tracing::debug!("{text} ({position})"));
    let refuse = || -> Answer<()> { Err("a script cannot sleep, since the frame would wait for it".into()) };
    engine.register_fn("sleep", move |_: INT| refuse()).register_fn("sleep", move |_: FLOAT| refuse());
    add_vectors(&mut engine);
    add_rotations(&mut engine);
    engine
}

/// Whole numbers are taken wherever a fraction is.
fn number(value: Dynamic) -> Answer<FLOAT> {
    let whole = |_| value.as_int().map(|whole| whole as FLOAT);
    value.as_float().or_else(whole).map_err(|kind| format!("a number is needed here, and this is a {kind}").into())
}

fn add_vectors(engine: &mut Engine) {
    engine
        .register_type_with_name::<DVec3>("vec3")
        .register_fn("vec3", |x: Dynamic, y: Dynamic, z: Dynamic| -> Answer<_> {
            Ok(DVec3::new(number(x)?, number(y)?, number(z)?))
        })
        .register_fn("+", |one: DVec3, other: DVec3| one + other)
        .register_fn("-", |one: DVec3, other: DVec3| one - other)
        .register_fn("-", |vector: DVec3| -vector)
        .register_fn("*", |vector: DVec3, by: Dynamic| number(by).map(|by| vector * by))
        .register_fn("*", |by: FLOAT, vector: DVec3| vector * by)
        .register_fn("*", |by: INT, vector: DVec3| vector * by as FLOAT)
        .register_fn("/", |vector: DVec3, by: Dynamic| number(by).map(|by| vector / by))
        .register_fn("length", DVec3::length)
        .register_fn("normalize", DVec3::normalize_or_zero)
        .register_fn("dot", DVec3::dot)
        .register_fn("cross", DVec3::cross)
        .register_fn("lerp", |from: DVec3, to: DVec3, share: Dynamic| number(share).map(|share| from.lerp(to, share)))
        .register_fn("to_string", |vector: &mut DVec3| vector.to_string());
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        engine.register_get(name, move |vector: &mut DVec3| vector[axis]);
        engine.register_set(name, move |vector: &mut DVec3, value: FLOAT| vector[axis] = value);
        engine.register_set(name, move |vector: &mut DVec3, value: INT| vector[axis] = value as FLOAT);
    }
}

fn add_rotations(engine: &mut Engine) {
    engine
        .register_type_with_name::<DQuat>("rotation")
        .register_fn("*", |one: DQuat, other: DQuat| one * other)
        .register_fn("*", |rotation: DQuat, vector: DVec3| rotation * vector)
        .register_fn("lerp", |from: DQuat, to: DQuat, share: Dynamic| number(share).map(|share| from.slerp(to, share)))
        .register_fn("to_string", |rotation: &mut DQuat| rotation.to_string());
    for (name, axis) in ["rotation_x", "rotation_y", "rotation_z"].into_iter().zip(DVec3::AXES) {
        engine.register_fn(name, move |angle: Dynamic| number(angle).map(|angle| DQuat::from_axis_angle(axis, angle)));
    }
}

fn map<const N: usize>(fields: [(&str, Dynamic); N]) -> Map {
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

pub fn time(time: FrameTime) -> Dynamic {
    Dynamic::from_map(map([
        ("seconds", time.game_time.as_secs_f64().into()),
        ("delta", time.delta.as_secs_f64().into()),
        ("period", time.period.as_secs_f64().into()),
        ("presentation_ns", time.presentation.as_nanos().into()),
        ("skipped", INT::from(time.skipped).into()),
        ("index", time.index.cast_signed().into()),
    ]))
}

pub fn input(input: &Input) -> Dynamic {
    let hand = |side| {
        let (hand, grip) = (input.hand(side), input.grip(side));
        let mut fields = place(grip.unwrap_or_default());
        fields.extend(map([
            ("tracked", grip.is_some().into()),
            ("select", FLOAT::from(hand.select).into()),
            ("squeeze", FLOAT::from(hand.squeeze).into()),
            ("stick", Dynamic::from(glam::Vec2::from(hand.stick).extend(0.0).as_dvec3())),
        ]));
        Dynamic::from_map(fields)
    };
    map([("head", place(input.head()).into()), ("left", hand(Side::Left)), ("right", hand(Side::Right))]).into()
}

fn place(transform: Transform) -> Map {
    map([
        ("position", Dynamic::from(transform.translation.as_dvec3())),
        ("rotation", Dynamic::from(transform.rotation.as_dquat())),
        ("scale", Dynamic::from(transform.scale.as_dvec3())),
    ])
}

pub fn write_transform(this: &mut Dynamic, transform: Transform) {
    if !this.is_map() {
        *this = Map::new().into();
    }
    if let Ok(mut fields) = this.as_map_mut() {
        fields.extend(place(transform));
    }
}

pub fn read_transform(this: &Dynamic) -> Result<Transform, String> {
    let field = |name: &str| this.as_map_ref().ok().and_then(|fields| fields.get(name).cloned()).unwrap_or_default();
    let vector = |name| field(name).try_cast::<DVec3>();
    let finite = |vector: Option<DVec3>| vector.map(|vector| vector.as_vec3()).filter(|vector| vector.is_finite());
    let rotation = field("rotation").try_cast::<DQuat>().map(|rotation| rotation.normalize().as_quat());
    let scale = vector("scale").or_else(|| number(field("scale")).ok().map(DVec3::splat));
    Ok(Transform {
        translation: finite(vector("position")).ok_or("`this.position` has to be a vec3 of finite numbers")?,
        rotation: rotation
            .filter(|rotation| rotation.is_finite())
            .ok_or("`this.rotation` has to be a finite rotation")?,
        scale: finite(scale).ok_or("`this.scale` has to be a finite number, or a vec3 of them")?,
    })
}
