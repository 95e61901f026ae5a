#include "native/base/failure.h"

#include <boost/system/system_error.hpp>
#include <new>

namespace millrace {

absl::Status StatusOf(const std::exception_ptr& thrown) {
  if (thrown == nullptr) return absl::OkStatus();
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    return failure.status();
  } catch (const boost::system::system_error& error) {
    return ConnectFailed(error.code().message());
  } catch (const std::bad_alloc&) {
    return LimitExceeded("there is not enough memory");
  } catch (const std::exception& error) {
    return WithCode("EXCEPTION", error.what());
  }
}

absl::Status Catching(const std::function<void()>& work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const std::exception&) {
    return StatusOf(std::current_exception());
  }
}

}  // namespace millrace
