/// With musl's own allocator, a scan of many directories takes twice as long. `packaging/build` tunes this one.
#[cfg(all(target_env = "musl", target_arch = "x86_64"))]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> std::process::ExitCode {
    sparkdirs::run()
}
