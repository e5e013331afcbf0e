#include "simulation/fiber.hpp"

#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

// AddressSanitizer must be told of each change of stack. Without it these are null.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace troupe::seeded {
namespace {

constexpr std::size_t stack_size = 256U << 10U;
constexpr std::size_t guard_size = 64U << 10U;

std::vector<std::unique_ptr<fiber>> spare;
fiber* entering = nullptr;  // `makecontext` cannot pass a pointer.

void before_switch(void** saved, const void* bottom, std::size_t size) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, bottom, size);
}

void after_switch(void* saved, const void** old_bottom, std::size_t* old_size) {
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, old_bottom, old_size);
}

}  // namespace

std::unique_ptr<fiber> fiber::take() {
  if (spare.empty()) return std::make_unique<fiber>();
  std::unique_ptr<fiber> idle = std::move(spare.back());
  spare.pop_back();
  return idle;
}

void fiber::give_back(std::unique_ptr<fiber> idle) { spare.push_back(std::move(idle)); }

fiber::fiber() : stack_{mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)} {
  if (stack_ == MAP_FAILED || mprotect(stack_, guard_size, PROT_NONE) != 0 || getcontext(&own_) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot make a fiber's stack"};
  }
  own_.uc_stack.ss_sp = stack_;
  own_.uc_stack.ss_size = stack_size;
  makecontext(&own_, &fiber::enter, 0);
  own_.uc_stack = {};  // Or AddressSanitizer would forget what it knows of the stack at each switch.
}

fiber::~fiber() { munmap(stack_, stack_size); }

void fiber::start(std::function<void()> task) {
  task_ = std::move(task);
  resume();
}

void fiber::resume() {
  entering = this;
  void* saved = nullptr;
  before_switch(&saved, stack_, stack_size);
  swapcontext(&caller_, &own_);
  after_switch(saved, nullptr, nullptr);
}

void fiber::suspend() {
  void* saved = nullptr;
  before_switch(&saved, callers_stack_.bottom, callers_stack_.size);
  swapcontext(&own_, &caller_);
  after_switch(saved, &callers_stack_.bottom, &callers_stack_.size);
}

void fiber::enter() {
  fiber& self = *entering;
  after_switch(nullptr, &self.callers_stack_.bottom, &self.callers_stack_.size);
  while (true) {
    self.task_();
    self.task_ = nullptr;
    self.suspend();
  }
}

}  // namespace troupe::seeded
