fn main() -> std::process::ExitCode {
    sparkdirs::run()
}
