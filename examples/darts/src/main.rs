//! The game as a desktop program.

fn main() -> steadyframe::Result {
    darts::run()
}
