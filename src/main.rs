/// musl's own allocator has one lock for all threads, which made a scan of many directories half as slow again.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sparkdirs::run()
}
