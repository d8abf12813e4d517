//! The `steadyframe` program.

fn main() -> std::process::ExitCode {
    steadyframe_cli::main()
}
