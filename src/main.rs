//! The `lorekeep` command.

/// The system's allocator took a fifth of a first sync.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lorekeep::run()
}
