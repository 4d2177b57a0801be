#include <algorithm>
#include <span>

#include "cuda_emulator/driver/call.h"
#include "cuda_emulator/driver/modules.h"
#include "cuda_emulator/driver/queue.h"
#include "cuda_emulator/settings.h"

using namespace cuda_emulator;

struct CUgraphNode_st {
  CUgraph graph;
  std::function<void()> run;
  int depth = 0;  ///< The length of the longest chain of dependencies that leads to it.
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
};

struct CUgraphExec_st {
  std::multimap<int, std::function<void()>> steps;  ///< By depth.
};

using Nodes = Handles<CUgraphNode_st>;
using Graphs = Handles<CUgraph_st>;
using Executables = Handles<CUgraphExec_st>;

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return Call([&] { *graph = Graphs::Add(std::make_shared<CUgraph_st>()); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return Call([&] {
    for (CUgraphNode node : Graphs::Find(graph)->nodes) Nodes::Remove(node);
    Graphs::Remove(graph);
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* result, CUgraph handle, const CUgraphNode* dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return Call([&] {
    CUgraph_st& graph = *Graphs::Find(handle);
    CUgraphNode_st node{handle, PrepareLaunch(*parameters)};
    for (CUgraphNode earlier : std::span(dependencies, count)) {
      Require(Nodes::Find(earlier)->graph == handle, CUDA_ERROR_INVALID_VALUE,
              "a dependency is another graph's node");
      node.depth = std::max(node.depth, earlier->depth + 1);
    }
    *result = graph.nodes.emplace_back(Nodes::Add(std::make_shared<CUgraphNode_st>(node)));
  });
}

/// Where the dependencies allow it, a node runs before those that were added earlier.
CUresult cuGraphInstantiateWithFlags(CUgraphExec* result, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return Call([&] {
    CurrentContext();
    const std::vector<CUgraphNode>& nodes = Graphs::Find(graph)->nodes;
    auto executable = std::make_shared<CUgraphExec_st>();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      executable->steps.emplace((*node)->depth, (*node)->run);
    }
    *result = Executables::Add(executable);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return Call([&] { Executables::Remove(executable); });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  return Call([&] {
    FindStream(stream).Give([executable = Executables::Find(handle)] {
      for (const auto& [depth, run] : executable->steps) run();
    });
    ++counters.graph_launches;
  });
}
