// What every binding of the CPU back end needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "opkit/dispatch/backend.hpp"
#include "opkit/ops/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using namespace dtypes;

/// What a kernel that moves elements by their size takes. The packed types reach it unpacked.
inline constexpr DTypeSet whole_byte_types = DTypeSet::every() - packed;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
