// The least that a Cortex-M4 needs before `main`. Text and the exit status go to the debugger, or to QEMU, by
// semihosting. Static constructors are not run: an embedded model has none.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

extern "C" std::byte data_start[], data_end[], data_image[], bss_start[], bss_end[];  // from the linker script

int program() asm("main");  // C++ may not call `main` by its name

namespace {

enum class Request : std::uint32_t { write_text = 0x04, exit = 0x18 };

void ask_debugger(Request request, std::uintptr_t argument) {
  asm volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab" : : "r"(request), "r"(argument) : "r0", "r1", "memory");
}

[[noreturn]] void stop(bool has_succeeded) {
  constexpr std::uintptr_t application_exit = 0x20026;
  constexpr std::uintptr_t run_time_error = 0x20023;
  while (true) ask_debugger(Request::exit, has_succeeded ? application_exit : run_time_error);
}

void fault() { stop(false); }

void enable_floating_point() {
  constexpr std::uintptr_t coprocessor_access = 0xE000ED88;
  constexpr std::uint32_t full_access_to_fpu = 0xF << 20;
  *reinterpret_cast<volatile std::uint32_t*>(coprocessor_access) = full_access_to_fpu;
  asm volatile("dsb\n isb" : : : "memory");
}

}  // namespace

extern "C" int puts(const char* line) {
  for (const char* text : {line, "\n"})
    ask_debugger(Request::write_text, reinterpret_cast<std::uintptr_t>(text));
  return 0;
}

extern "C" void reset() {
  enable_floating_point();
  std::memcpy(data_start, data_image, static_cast<std::size_t>(data_end - data_start));
  std::memset(bss_start, 0, static_cast<std::size_t>(bss_end - bss_start));
  stop(program() == 0);
}

/// Reset, the non-maskable interrupt, and the hard fault, which the other faults become.
[[gnu::used, gnu::section(".vectors")]] constexpr std::array<void (*)(), 3> vectors{reset, fault, fault};
