//! Splat files in `view` and `bench`.

use crate::scratch::Scratch;

/// A `.splat` file, whose +Y is down: a red splat over a blue one.
fn two_splats() -> Vec<u8> {
    let row = |y: f32, color: [u8; 4]| {
        [0.0, y, 0.0, 0.3, 0.3, 0.3].into_iter().flat_map(f32::to_le_bytes).chain(color).chain([255, 128, 128, 128])
    };
    row(-1.0, [255, 0, 0, 255]).chain(row(1.0, [0, 0, 255, 255])).collect()
}

#[test]
fn view_and_bench_show_splats_the_right_way_up() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("two.SPLAT"), two_splats()).unwrap();
    for command in ["bench --frames 2", "view --host headless --seconds 0.3 --still"] {
        let summary = scratch.run(&format!("{command} two.SPLAT --json --size 96x96 --screenshot shot.png")).json();
        assert!(summary["passes"]["splat_sort"].is_f64(), "{summary}");
        let picture = image::open(scratch.path("shot.png")).unwrap().into_rgb8();
        let row_of = |channel: usize| {
            let is_pure = |pixel: &image::Rgb<u8>| pixel[channel] > 200 && pixel[2 - channel] < 50;
            picture.enumerate_pixels().find(|(_, _, pixel)| is_pure(pixel)).expect("a splat").1
        };
        assert!(row_of(0) < 48 && row_of(2) > 48, "{command}");
    }
}

#[test]
fn a_cut_foreign_or_oversized_file_exits_2_by_name() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("cut.splat"), &two_splats()[..50]).unwrap();
    scratch.write("foreign.spz", "<html>Not found</html>");
    scratch.write("huge.ply", "ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n");
    for (name, cause) in [("cut.splat", "cut short"), ("foreign.spz", "not a splat file"), ("huge.ply", "the limit is")]
    {
        for command in ["bench", "view --host headless"] {
            scratch.run(&format!("{command} {name}")).assert_fails(2, &[name, cause]);
        }
    }
}
