// All of opkit. A program that needs less compiles faster with the headers of that part alone.
#pragma once

#include "opkit/analysis/analyze.hpp"
#include "opkit/analysis/cost.hpp"
#include "opkit/analysis/infer_node.hpp"
#include "opkit/analysis/visit.hpp"
#include "opkit/cpu/all.hpp"
#include "opkit/dispatch/lower.hpp"
#include "opkit/graph/graph_rewriter.hpp"
#include "opkit/io/data_file.hpp"
#include "opkit/io/load.hpp"
#include "opkit/io/onnx_file.hpp"
#include "opkit/ops/all.hpp"
#include "opkit/rewrite/convert.hpp"
#include "opkit/runtime/compile.hpp"
#include "opkit/runtime/thread_pool.hpp"
