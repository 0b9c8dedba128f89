// Choosing a node dims all but what feeds it and what it feeds.
for (const graph of document.querySelectorAll("svg")) {
  const edges = [...graph.querySelectorAll("path")];
  const follow = (start, near, far) => {
    const seen = new Set([start]);
    for (const node of seen) {
      for (const edge of edges.filter((each) => each.dataset[near] === node)) {
        edge.classList.add("traced");
        seen.add(edge.dataset[far]);
      }
    }
    return [...seen];
  };
  const trace = (event) => {
    const start = event.target.closest("g")?.dataset.node;
    for (const each of graph.children) each.classList.remove("traced");
    graph.classList.toggle("tracing", start !== undefined);
    if (start === undefined) return;
    const traced = new Set([...follow(start, "from", "to"), ...follow(start, "to", "from")]);
    for (const node of graph.querySelectorAll("g")) node.classList.toggle("traced", traced.has(node.dataset.node));
  };
  graph.addEventListener("click", trace);
  graph.addEventListener("keydown", (event) => event.key === "Enter" && trace(event));
}
