//! Runs the game on a headset if there is one, else in a window, else headless.

fn main() -> steadyframe::Result {
    darts::app()?.run()?;
    Ok(())
}
