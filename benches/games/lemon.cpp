// The least cycle mean of the benchmark's random graph, by LEMON's implementation of Howard's
// algorithm. Takes the number of vertices; prints total cost, length and CPU seconds.
#include <lemon/howard_mmc.h>
#include <lemon/static_graph.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>
#include <vector>

static uint64_t splitmix64() {
    static uint64_t state = 1;
    uint64_t mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

int main(int argc, char** argv) {
    const int size = argc > 1 ? std::atoi(argv[1]) : 1000000;
    std::vector<std::pair<int, int>> arcs;
    std::vector<int> weights;
    for (int arc = 0; arc < 4 * size; arc++) {
        arcs.emplace_back(arc / 4, splitmix64() % size);
        weights.push_back(1 + splitmix64() % 10000);
    }
    // LEMON's fastest graph type.
    lemon::StaticDigraph graph;
    graph.build(size, arcs.begin(), arcs.end());
    lemon::StaticDigraph::ArcMap<int> costs(graph);
    for (int arc = 0; arc < 4 * size; arc++) costs[graph.arc(arc)] = weights[arc];

    const std::clock_t start = std::clock();
    lemon::HowardMmc<lemon::StaticDigraph> howard(graph, costs);
    if (!howard.run()) return 1;
    const double seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
    std::printf("%lld %d %f\n", (long long)howard.cycleCost(), howard.cycleSize(), seconds);
}
