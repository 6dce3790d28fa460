package action

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type greetInput struct {
	FirstName string `json:"first_name" jsonschema_description:"Whom to greet."`
	Greeting  string `json:"greeting" jsonschema_description:"What to say."`
	HowOften  int    `json:"how_often,omitzero" flag:"times" jsonschema_description:"How often."`
}

var greet = &Action[greetInput, greetInput]{
	Name:        "greet_someone",
	Description: "Greet a person. Nothing is stored.",
	run: func(_ context.Context, _ Env, in greetInput) (Result[greetInput], error) {
		return result(in, in.Greeting, ""), nil
	},
}

// It changes the registry, so it must not be parallel.
func TestListingAnActionPutsItOnEverySurface(t *testing.T) {
	listed, merged := registry, inputSchema
	t.Cleanup(func() { registry, inputSchema = listed, merged })
	registry = func() []entry { return append(slices.Clone(listed()), register(greet)) }
	inputSchema = mergeToolInputs

	command := Command{Name: "agora"}
	want := greetInput{FirstName: "Member", Greeting: "good morning", HowOften: 2}
	for surface, call := range map[string]func() (Reply, error){
		"tool": func() (Reply, error) {
			return Call(t.Context(), Env{}, map[string]any{"action": "greet_someone", "first_name": "Member", "greeting": "good morning", "how_often": 2.0})
		},
		"command": func() (Reply, error) {
			return command.Run(t.Context(), Env{}, "greet-someone Member good --times 2 morning")
		},
		"Host API": func() (Reply, error) {
			return CallEndpoint(t.Context(), Env{}, "greet-someone", map[string]any{"firstName": "Member", "greeting": "good morning", "howOften": 2.0})
		},
	} {
		if reply, err := call(); err != nil || reply.Data != want {
			t.Errorf("%s: %+v, %v; want %+v", surface, reply, err, want)
		}
	}
	for text, want := range map[string]string{
		Description():                  "- greet_someone(first_name, greeting, how_often?): Greet a person.",
		string(InputSchema()):          `"how_often":{"type":"integer"`,
		command.help():                 "greet-someone [flags] <first-name> <greeting>  Greet a person\n",
		strings.Join(Endpoints(), " "): "greet-someone",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

type tuneInput struct {
	Agents []string `json:"agents,omitzero"`
	Gain   float64  `json:"gain,omitzero"`
	Quiet  bool     `json:"quiet,omitzero"`
}

// It changes the registry, so it must not be parallel.
func TestAnActionIsOnlyWhereItIsNamed(t *testing.T) {
	listed, merged := registry, inputSchema
	t.Cleanup(func() { registry, inputSchema = listed, merged })
	inputSchema = mergeToolInputs
	registry = func() []entry {
		return []entry{register(&Action[tuneInput, tuneInput]{
			Name: "tune", Only: On{Verb: "adjust"},
			run: func(_ context.Context, _ Env, in tuneInput) (Result[tuneInput], error) {
				return result(in, "", ""), nil
			},
		})}
	}
	reply, err := Command{Name: "agora"}.Run(t.Context(), Env{}, "adjust --agents a,b --gain 0.5 --quiet true")
	if want := (tuneInput{[]string{"a", "b"}, 0.5, true}); err != nil || !reflect.DeepEqual(reply.Data, want) {
		t.Errorf("got %+v, %v; want %+v", reply.Data, err, want)
	}
	_, toolErr := Call(t.Context(), Env{}, map[string]any{"action": "tune"})
	_, hostErr := CallEndpoint(t.Context(), Env{}, "", nil)
	if offered := slices.Concat(inTool.all(), Endpoints()); len(offered) > 0 || toolErr == nil || hostErr == nil {
		t.Errorf("it is offered as %q; the tool says %v, and the Host API %v", offered, toolErr, hostErr)
	}
}

func TestSplitWords(t *testing.T) {
	for typed, want := range map[string][]word{
		`C:\dir\x.txt \d+ "a\.b" c\\d e\`: {{`C:\dir\x.txt`, false, ""}, {`\d+`, true, " "}, {`a\.b`, true, " "}, {`c\d`, false, " "}, {`e\`, false, " "}},
		" \t":                             nil,
		" a\u3000b\n":                     {{"a", false, " "}, {"b", false, "\u3000"}},
		`"a b"c ''`:                       {{"a bc", true, ""}, {"", true, " "}},
		`'a\b "c"' "d\"e 'f'"`:            {{`a\b "c"`, true, ""}, {`d"e 'f'`, true, " "}},
		`a\ b \--c it\'s 核验"仓库"`:          {{"a b", false, ""}, {`\--c`, true, " "}, {"it's", false, " "}, {"核验仓库", false, " "}},
		`it's l'été 核验'仓 库'`:              {{"it's", false, ""}, {"l'été", false, " "}, {"核验仓 库", false, " "}},
	} {
		if got, err := splitWords(typed); err != nil || !slices.Equal(got, want) {
			t.Errorf("splitWords(%q) = %v, %v; want %v", typed, got, err, want)
		}
	}
}
