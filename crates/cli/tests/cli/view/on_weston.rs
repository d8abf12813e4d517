//! The viewer on Wayland.

#[test]
#[ignore = "needs Weston"]
fn a_killed_compositor_exits_3_with_a_summary() {
    super::on_xvfb::loses_its_window("weston", "", |weston| weston.signal("KILL"));
}
