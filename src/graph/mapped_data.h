#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

// The data of constants that lie in a mapped file. A page that was read counts as the process's
// memory until it is given back, so a compile would otherwise end up holding the whole model.

namespace tvm::graph {

/// The same data, marked as lying in a read-only mapping of a file. Pointers that share in the
/// result's ownership have the mark too.
std::shared_ptr<const std::byte> MarkAsMapped(const std::shared_ptr<const std::byte>& data);

/// The same data, for one reading. If it is marked, its pages are given back when the result is
/// dropped, and the file supplies them again to whoever reads them later.
std::shared_ptr<const std::byte> Borrow(const std::shared_ptr<const std::byte>& data,
                                        int64_t bytes);

}  // namespace tvm::graph
