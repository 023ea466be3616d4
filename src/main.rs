//! The `lorekeep` command.

fn main() -> std::process::ExitCode {
    lorekeep::run()
}
