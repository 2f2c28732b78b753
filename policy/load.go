package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/internal/source"
)

const denyName = "deny"

// forbiddenBuiltins reach outside the process. The schema functions follow $ref to files and hosts.
var forbiddenBuiltins = []string{"http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema", "json.verify_schema"}

// loadRules compiles the operator's files, and refuses any in which a rule could never bite.
func loadRules(v *Vocabulary, files map[string]string) (*rules, error) {
	capabilities := ast.CapabilitiesForThisVersion()
	modules := make(map[string]*ast.Module, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		module, err := ast.ParseModuleWithOpts(name, files[name], ast.ParserOptions{Capabilities: capabilities})
		if err != nil {
			return nil, explainCompileError(name, err)
		}
		modules[name] = module
	}

	r := &rules{vocabulary: v, reads: newReads(), pure: true}
	r.calls.Room, r.calls.Size = callsRoom, denialsSize
	r.lists.Room, r.lists.Size = verdictsRoom, deniedSize
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, callSchema())
	compiler := ast.NewCompiler().
		WithCapabilities(capabilities).
		WithSchemas(schemas).
		// Here imports are resolved, but expressions are still as they were written.
		WithStageAfterID(ast.StageRemoveImports, ast.CompilerStageDefinition{
			Name: "FindReads",
			Stage: func(c *ast.Compiler) *ast.Error {
				for _, module := range c.Modules {
					r.reads.scanModule(module)
				}
				return nil
			},
		})
	if compiler.Compile(modules); compiler.Failed() {
		return nil, explainCompileError("policy", compiler.Errors)
	}
	r.program = newProgram(compiler, rulesTimeout)
	for _, module := range compiler.Modules {
		// Not compiler.Required, which misses a function named only after `with`.
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			r.pure = r.pure && !isImpure(ast.BuiltinMap[ref.String()])
			return false
		})
	}

	var err error
	if r.denies, err = findDenyRules(compiler); err != nil {
		return nil, err
	}
	if err := checkUse(compiler, r.denies); err != nil {
		return nil, err
	}
	return r, nil
}

// isImpure reports a function that reads the clock or draws random numbers.
// OPA does not mark the ones that check an expiry.
func isImpure(builtin *ast.Builtin) bool {
	return builtin != nil && (builtin.Nondeterministic || builtin.Name == ast.JWTDecodeVerify.Name ||
		strings.HasPrefix(builtin.Name, "crypto.x509.parse_and_verify"))
}

// otherNames are what people call the input's fields, too far off to be taken for typos.
var otherNames = map[string]string{"args": "arguments", "params": "arguments", "user": "principal", "agent": "chain", "agents": "chain"}

// explainCompileError words OPA's errors like those of the config: file, line, suggestion.
func explainCompileError(file string, err error) error {
	list, ok := errors.AsType[ast.Errors](err)
	if !ok {
		return fmt.Errorf("%s: %w", file, err)
	}
	explained := make([]error, len(list))
	for i, e := range list {
		message := e.Message
		if detail, ok := e.Details.(*ast.RefErrInvalidDetail); ok && len(detail.OneOf) > 0 {
			known := make([]string, len(detail.OneOf))
			for i, value := range detail.OneOf {
				known[i] = messageOf(ast.NewTerm(value))
			}
			wrong := messageOf(detail.Ref[detail.Pos])
			if meant := otherNames[wrong]; slices.Contains(known, meant) {
				message += fmt.Sprintf(" (did you mean %q?)", meant)
			} else {
				message += hint(wrong, known)
			}
		}
		if detail, ok := e.Details.(*ast.UnificationErrDetail); ok {
			message += ", as the two sides can never be equal; " + strings.Join(strings.Fields(strings.Join(detail.Lines(), "; ")), " ")
		}
		at := file
		if e.Location != nil && e.Location.Row > 0 {
			at = position(e.Location)
		}
		explained[i] = fmt.Errorf("%s: %s", at, message)
	}
	return errors.Join(explained...)
}

func ruleName(rule *ast.Rule) string { return rule.Head.Ref()[0].String() }

// findDenyRules gathers the rules named deny, package by package.
func findDenyRules(compiler *ast.Compiler) ([]*denyRule, error) {
	var denies []*denyRule
	for _, file := range slices.Sorted(maps.Keys(compiler.Modules)) {
		module := compiler.Modules[file]
		path := module.Package.Path.Append(ast.StringTerm(denyName))
		for _, rule := range module.Rules {
			if ruleName(rule) != denyName {
				continue
			}
			ref := rule.Head.Ref()
			if len(rule.Head.Args) > 0 || len(ref) > 2 || len(ref) == 2 && rule.Head.Key != nil && rule.Head.Value == nil {
				return nil, fmt.Errorf("%s: write `deny contains message if ...` or `deny if ...`", position(rule.Location))
			}
			i := slices.IndexFunc(denies, func(d *denyRule) bool { return d.path.Equal(path) })
			if i < 0 {
				i, denies = len(denies), append(denies, newDenyRule(path, rule))
			}
			denies[i].definitions = append(denies[i].definitions, rule)
		}
	}
	return denies, nil
}

// checkUse refuses what would be ignored in silence: a file that no deny rule
// uses, a rule that was meant to decide, and a reference to nothing.
func checkUse(compiler *ast.Compiler, denies []*denyRule) error {
	used := map[*ast.Rule]bool{}
	var use func(*ast.Rule)
	use = func(rule *ast.Rule) {
		for ; rule != nil && !used[rule]; rule = rule.Else {
			used[rule] = true
			for dependency := range compiler.Graph.Dependencies(rule) {
				use(dependency.(*ast.Rule))
			}
		}
	}
	for _, deny := range denies {
		for _, rule := range deny.definitions {
			use(rule)
		}
	}

	for _, file := range slices.Sorted(maps.Keys(compiler.Modules)) {
		module := compiler.Modules[file]
		for _, rule := range module.Rules {
			if name := ruleName(rule); !used[rule] && soundsDecisive(name) {
				return fmt.Errorf("%s: rule %q would be ignored: Ambit reads only rules named deny%s",
					position(rule.Location), name, source.Suggest(name, []string{denyName}))
			}
			if err := checkReferences(compiler, rule); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(module.Rules, func(rule *ast.Rule) bool { return used[rule] }) {
			return fmt.Errorf("%s: this file has no deny rule, and no deny rule uses it", position(module.Package.Location))
		}
	}
	return nil
}

func soundsDecisive(name string) bool {
	first, _, _ := strings.Cut(strings.ToLower(name), "_")
	return first == denyName || slices.Contains([]string{"allow", "violation", "denied", "denies"}, name) ||
		source.Suggest(name, []string{denyName}) != ""
}

// checkReferences refuses a forbidden function, and a reference into data that
// no rule answers: there is no other data, so it would always be undefined.
func checkReferences(compiler *ast.Compiler, rule *ast.Rule) (err error) {
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		at := position(cmp.Or(ref[0].Location, rule.Location))
		switch {
		case err != nil:
		case slices.Contains(forbiddenBuiltins, ref.String()):
			err = fmt.Errorf("%s: a rule may not use %s, which reaches outside the process", at, ref)
		case ref.HasPrefix(ast.DefaultRootRef) && len(compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})) == 0:
			err = fmt.Errorf("%s: %s is not defined in any policy file", at, ref.GroundPrefix())
		}
		return err != nil
	})
	return err
}
