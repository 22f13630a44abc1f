// The weights of Sphinx's search. A page with the word in its title comes first, then a name in the
// API reference, then a page that only mentions the word. Sphinx's own put the names first.
var Scorer = {
  title: 30,
  partialTitle: 7,
  objNameMatch: 20,
  objPartialMatch: 3,
  objPrio: {},
  objPrioDefault: 0,
  term: 5,
  partialTerm: 2,
  // Sphinx counts any heading as a title. Among those, put the page's own title first.
  score([, title, , , score]) {
    const query = new URLSearchParams(location.search).get("q") ?? "";
    return score + title.toLowerCase().includes(query.trim().toLowerCase());
  },
};
