//! The CPU time that 1,000 labels add to a frame, beside egui's layout and tessellation of the same texts.
//!
//! `cargo bench -p steadyframe --features panels,text --bench labels`

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;
use std::time::Instant;

use steadyframe::kit::egui;
use steadyframe::prelude::*;

const LABELS: u64 = 1000;
const WARM_UP: u64 = 20;
const FRAMES: u64 = 200;

/// Writes the text of a label, by its index, in a frame.
type Wording = fn(&mut String, u64, u64) -> std::fmt::Result;

const CASES: [(&str, Wording); 3] = [
    ("unchanged", |text, label, _| write!(text, "Unit {}", word(label))),
    ("a number changes in each", |text, label, frame| {
        write!(text, "Unit {label}: {:.1} m", (label * 31 + frame * 7) as f32 / 10.0)
    }),
    ("a new word in each", |text, label, frame| write!(text, "Unit {}", word(frame * LABELS + label))),
];

/// Five letters, which differ for every number that is used here.
fn word(number: u64) -> impl std::fmt::Display {
    std::fmt::from_fn(move |out| {
        (0..5).try_for_each(|at| out.write_char((b'a' + (number / 26u64.pow(at) % 26) as u8).into()))
    })
}

fn median(mut millis: Vec<f64>) -> f64 {
    millis.drain(..WARM_UP as usize);
    millis.sort_by(f64::total_cmp);
    millis[millis.len() / 2]
}

/// Milliseconds for the update and the encode, and from the latch to the submit. The labels are behind the viewer, so
/// that a software GPU leaves the cores alone; the CPU does the same for them as for labels in view.
fn frame_millis(wording: Option<Wording>) -> steadyframe::Result<f64> {
    let mut app = App::new("labels");
    (app.options.host, app.options.size) = (HostChoice::Headless, Some([64; 2]));
    let mut text = String::new();
    app.on_update(move |app, time| {
        for (label, wording) in (0..LABELS).filter_map(|label| Some((label, wording?))) {
            text.clear();
            wording(&mut text, label, time.index)?;
            app.text(Vec3::new((label % 25) as f32, (label / 25) as f32, 5.0), &text);
        }
        Ok(())
    });
    let millis = Rc::new(RefCell::new(Vec::new()));
    let list = millis.clone();
    app.on_record(move |app, record| {
        let late = record.submit.zip(record.latch).map(|(submitted, latched)| submitted - latched);
        list.borrow_mut().extend(record.cpu_time().zip(late).map(|(early, late)| (early + late).as_millis_f64()));
        if list.borrow().len() as u64 >= WARM_UP + FRAMES {
            app.exit();
        }
        Ok(())
    });
    app.run()?;
    Ok(median(millis.take()))
}

fn egui_millis(wording: Wording) -> f64 {
    let (context, mut text) = (egui::Context::default(), String::new());
    let frame = |frame| {
        let start = Instant::now();
        let mut output = context.run_ui(egui::RawInput::default(), |ui| {
            for label in 0..LABELS {
                text.clear();
                wording(&mut text, label, frame).ok();
                let (at, font) = (egui::pos2(100.0, label as f32), egui::FontId::default());
                ui.painter().text(at, egui::Align2::CENTER_CENTER, &text, font, egui::Color32::WHITE);
            }
        });
        output.textures_delta.clear();
        std::hint::black_box(context.tessellate(output.shapes, output.pixels_per_point));
        start.elapsed().as_secs_f64() * 1e3
    };
    median((0..WARM_UP + FRAMES).map(frame).collect())
}

fn main() -> steadyframe::Result {
    let empty = frame_millis(None)?;
    println!("Medians of {FRAMES} frames. A frame with no label takes {empty:.3} ms, which is subtracted.");
    println!("{:<28}{:>12}{:>22}", format!("{LABELS} labels"), "ours, ms", "egui, no upload, ms");
    for (name, wording) in CASES {
        println!("{name:<28}{:>12.3}{:>22.3}", frame_millis(Some(wording))? - empty, egui_millis(wording));
    }
    Ok(())
}
