package main

import "strings"

// A scenario is one kind of work, at a size that is usual and at one about ten times that.
type scenario struct {
	name  string
	sizes [2]int
	at    func(size int) trial
}

func tenfold(usual int) [2]int { return [2]int{usual, 10 * usual} }

func scenarios() []scenario {
	small, kilobytes := echo(smallText), func(n int) request { return echo(words(n * 1000)) }
	plain := func(r request) trial { return trial{workload: workload{request: r}} }
	before := func(s server, r request) trial {
		return trial{gateway: gateway{server: s}, workload: workload{request: r}}
	}
	listing := func(g gateway) trial {
		return trial{gateway: g, workload: workload{request: list(g.server.tools() * (g.copies + 1) / 5), lanes: 4}}
	}
	calling := func(g gateway) trial { return trial{gateway: g, workload: workload{request: anyTool(g)}} }
	large := func(s server, r request) trial {
		return trial{gateway: gateway{server: s}, workload: workload{request: r, lanes: 2}}
	}
	local := func(r request) trial { return trial{piped: true, workload: workload{request: r, lanes: 2}} }
	source := func(s server) trial {
		return large(s, small.expecting(`},{"type":"text","text":"`, sourceText(s.Source)))
	}
	budget := func(counters int, onPostgres bool) trial {
		rules := strings.TrimPrefix(numbered(counters, `{"total":1000000000}`), ",")
		return trial{onPostgres: onPostgres, workload: workload{
			request: call(ruledTool, smallText, numbered(counters, "1")),
			scope:   `{"tools":{"` + ruledTool + `":{"open":true,"args":{` + rules + `}}}}`,
		}}
	}
	crowded := func(tools int, event event) trial {
		return trial{
			gateway:  gateway{server: server{Tools: tools}, byName: true, principals: 10 * tools},
			workload: workload{request: small, lanes: 1}, event: event,
		}
	}
	return []scenario{
		{"HTTP on both sides, by KB of text", tenfold(1), func(n int) trial { return plain(kilobytes(n)) }},
		{"HTTP on both sides, one connection, by KB", tenfold(1), func(n int) trial {
			return trial{workload: workload{request: kilobytes(n), lanes: 1}}
		}},
		{"stdio on both sides, by KB", tenfold(1), func(n int) trial {
			return trial{gateway: gateway{stdio: true}, piped: true, workload: workload{request: kilobytes(n), lanes: 1}}
		}},
		{"HTTP before stdio servers, by KB", tenfold(1), func(n int) trial {
			return trial{piped: true, workload: workload{request: kilobytes(n), lanes: 8}}
		}},
		{"streamed result, by KB", tenfold(1), func(n int) trial { return before(server{Stream: true}, kilobytes(n)) }},
		{"streamed progress, by events", tenfold(10), func(n int) trial {
			return before(server{Stream: true, Progress: n}, small.withProgress(n))
		}},
		{"modern client, legacy server, by KB", tenfold(1), func(n int) trial {
			return trial{workload: workload{request: kilobytes(n).expecting(`"resultType":`, `"complete"`), modern: true}}
		}},
		{"legacy client, modern server, by KB", tenfold(1), func(n int) trial { return before(server{Modern: true}, kilobytes(n)) }},
		{"modern client and server, by KB", tenfold(1), func(n int) trial {
			return trial{gateway: gateway{server: server{Modern: true}}, workload: workload{request: kilobytes(n), modern: true}}
		}},
		{"budgets on SQLite, by counters", tenfold(1), func(n int) trial { return budget(n, false) }},
		{"budgets on PostgreSQL, by counters", tenfold(1), func(n int) trial { return budget(n, true) }},
		{"list cut to a fifth, by tools", tenfold(1000), func(n int) trial { return listing(gateway{server: server{Tools: n}}) }},
		{"list, streamed and granted by name, by tools", tenfold(1000), func(n int) trial {
			return listing(gateway{server: server{Tools: n, Stream: true}, byName: true})
		}},
		{"list of 1,000 tools, by sessions with the server", tenfold(10), func(n int) trial {
			t := listing(gateway{server: server{Tools: 1000, Sessions: true}})
			t.lanes = n
			return t
		}},
		{"list under an operator's rule, by tools", tenfold(1000), func(n int) trial {
			return listing(gateway{server: server{Tools: n}, rego: true})
		}},
		{"list of ten upstreams, by tools in all", tenfold(1000), func(n int) trial {
			return listing(gateway{server: server{Tools: n / 10}, copies: 9})
		}},
		{"calls of many tools, by tools", tenfold(1000), func(n int) trial { return calling(gateway{server: server{Tools: n}}) }},
		{"calls at ten upstreams, granted by name, by tools in all", tenfold(1000), func(n int) trial {
			return calling(gateway{server: server{Tools: n / 10}, copies: 9, byName: true})
		}},
		{"calls of unlisted tools, by tools", tenfold(1000), func(n int) trial { return before(server{Tools: n}, unlistedTool()) }},
		{"calls, by upstreams", tenfold(10), func(n int) trial { return calling(gateway{copies: n - 1}) }},
		{"a session for each call, by tools", tenfold(100), func(n int) trial {
			t := before(server{Tools: n, Sessions: true}, small)
			t.shortSessions = true
			return t
		}},
		{"denied calls, by KB", tenfold(1), func(n int) trial {
			return plain(call(ruledTool, words(n*1000), `,"bcc":"eve"`).denied("argument-out-of-scope"))
		}},
		{"reads of new resources, by patterns declared", tenfold(10), func(n int) trial {
			return trial{gateway: gateway{server: server{Resources: true}, resources: n}, workload: workload{request: newResource(n)}}
		}},
		{"calls, by principals in the config", tenfold(10_000), func(n int) trial {
			return trial{gateway: gateway{principals: n}, workload: workload{request: small, among: n}}
		}},
		{"first calls, by principals with an EdDSA token each", tenfold(10_000), func(n int) trial {
			return trial{workload: workload{request: small, requests: n, strangers: true, noTask: true}}
		}},
		{"calls, by hops", [2]int{1, 8}, func(n int) trial { return trial{workload: workload{request: small, hops: n}} }},
		{"calls, by blocks of the task token", [2]int{1, 8}, func(n int) trial {
			return trial{workload: workload{request: small, narrowings: n - 1}}
		}},
		{"result of escaped text, by MB", tenfold(1), func(n int) trial { return source(server{Source: n * 1e6}) }},
		{"result of escaped text, streamed, by MB", tenfold(1), func(n int) trial { return source(server{Source: n * 1e6, Stream: true}) }},
		{"result of escaped text, on stdio, by MB", tenfold(1), func(n int) trial {
			t := source(server{Source: n * 1e6})
			t.stdio, t.piped, t.lanes = true, true, 1
			return t
		}},
		{"results of 10 MB, streamed, by connections", tenfold(4), func(n int) trial {
			t := source(server{Source: 10e6, Stream: true})
			t.lanes = n
			return t
		}},
		{"result of structured JSON, by MB", tenfold(1), func(n int) trial {
			return large(server{Records: n * 1e6}, small.expecting(`"rows":`, records(n*1e6)))
		}},
		{"result whose ids a `from` rule remembers, by KB", tenfold(10), func(n int) trial {
			t := large(server{Records: n * 1000}, small.expecting(`"rows":`, records(n*1000)))
			t.scope = `{"allow":["READ"],"tools":{"` + freeTool + `":{"args":{"id":{"from":{"tool":"` + ruledTool + `","path":"$.rows[*].id"}}}}}}`
			return t
		}},
		{"arguments, by small members", tenfold(1000), func(n int) trial {
			return large(server{}, call(freeTool, smallText, numbered(n, `"value"`)))
		}},
		{"arguments of structured JSON, by KB", tenfold(100), func(n int) trial {
			return large(server{}, call(freeTool, smallText, `,"rows":`+records(n*1000)))
		}},
		{"arguments of structured JSON, to a stdio server, by KB", tenfold(100), func(n int) trial {
			return local(call(freeTool, smallText, `,"rows":`+records(n*1000)))
		}},
		{"an argument of escaped text, to a stdio server, by KB", tenfold(100), func(n int) trial {
			return local(call(freeTool, smallText, `,"content":"`+sourceText(n*1000)+`"`))
		}},
		{"decision API, by KB", tenfold(1), func(n int) trial { return plain(evaluation(words(n * 1000))) }},
		{"decision API, by evaluations in a batch", tenfold(100), func(n int) trial { return large(server{}, evaluations(n)) }},
		{"start-up, by tools, with ten principals each", tenfold(1000), func(n int) trial { return crowded(n, startUp) }},
		{"reload, by tools, with ten principals each", tenfold(1000), func(n int) trial { return crowded(n, reload) }},
	}
}
