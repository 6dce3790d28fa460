package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agora/agora/pkg/agora"
)

// Command is a slash command with a verb for every action. An action's required
// parameters are the verb's arguments, of which the last takes all the words
// that are left. Each optional one is a flag, written --name value, unless its flag
// tag is "-": that is a last argument, which may be left out. A list is written
// with commas, and an object as JSON.
type Command struct {
	// Name is the command as people type it, without the slash.
	Name string
	// Extra verbs are about the program that has the command, not the store.
	Extra []Verb
}

// Verb is a verb of a [Command] that takes no arguments.
type Verb struct {
	Name, Description string
	Text              func() string
}

// Run performs a line, given without the command's name. A line that it cannot
// read is [agora.ErrInvalid], with the usage in the message.
func (c Command) Run(ctx context.Context, env Env, typed string) (Reply, error) {
	env.Surface, env.command = CLI, "/"+c.Name
	words, err := splitWords(typed)
	if err != nil {
		return Reply{}, misuse(err, c.help())
	}
	verb := "help"
	if len(words) > 0 {
		verb, words = strings.ToLower(words[0].text), words[1:]
	}
	if verb == "help" || verb == "--help" || verb == "-h" {
		return Reply{OK: true, Text: c.helpOn(words)}, nil
	}
	if i := slices.IndexFunc(c.Extra, func(v Verb) bool { return v.Name == verb }); i >= 0 {
		if len(words) > 0 {
			return Reply{}, misuse(fmt.Errorf("%s takes no arguments", verb), "Usage: /"+c.Name+" "+verb)
		}
		return Reply{OK: true, Action: verb, Text: Sanitize(c.Extra[i].Text())}, nil
	}
	e, found := inCommand.find(dashed(verb))
	if !found {
		return Reply{}, misuse(fmt.Errorf("%q is not a verb of /%s", line(verb, 64), c.Name), c.help())
	}
	args, err := e.parse(words)
	if err != nil {
		return Reply{}, misuse(err, c.usage(e))
	}
	reply, err := e.call(ctx, env, args)
	return reply, e.respell(err, e.typedName)
}

func misuse(problem error, usage string) error {
	return agora.Errorf(agora.ErrInvalid, "%v\n\n%s", problem, usage)
}

// typedName returns how a parameter appears in a line.
func (e entry) typedName(key string) string {
	if slices.Contains(e.input.Required, key) {
		return "<" + dashed(key) + ">"
	}
	if e.flags[key] == "-" {
		return "[" + dashed(key) + "]"
	}
	return "--" + cmp.Or(e.flags[key], dashed(key))
}

// arguments returns the parameters that are typed without a flag, in their order.
func (e entry) arguments() []string {
	optional := slices.DeleteFunc(parameters(e.input), func(key string) bool { return e.flags[key] != "-" })
	return slices.Concat(e.input.Required, optional)
}

// parse returns the tidy arguments that words spell.
func (e entry) parse(words []word) (map[string]any, error) {
	keys := parameters(e.input)
	args := map[string]any{}
	var positional []word
	for i := 0; i < len(words); i++ {
		w := words[i]
		if w.literal || !strings.HasPrefix(w.text, "--") {
			positional = append(positional, w)
			continue
		}
		k := slices.IndexFunc(keys, func(key string) bool { return e.typedName(key) == w.text })
		switch i++; {
		case k < 0:
			return nil, fmt.Errorf("%s is not a flag of %s; put it in quotes if it is part of the text", line(w.text, 64), e.verb())
		case args[keys[k]] != nil:
			return nil, fmt.Errorf("%s is given twice", w.text)
		case i == len(words) || (!words[i].literal && strings.HasPrefix(words[i].text, "--")):
			return nil, fmt.Errorf("%s needs a value", w.text)
		}
		args[keys[k]] = e.value(keys[k], words[i].text)
	}
	arguments := e.arguments()
	if len(arguments) == 0 && len(positional) > 0 {
		return nil, fmt.Errorf("%s takes no arguments", e.verb())
	}
	for i, key := range arguments {
		taken := positional[min(i, len(positional)):]
		if i < len(arguments)-1 {
			taken = taken[:min(1, len(taken))]
		}
		text := joinWords(taken)
		if text == "" && i < len(e.input.Required) {
			return nil, fmt.Errorf("%s is missing", e.typedName(key))
		}
		args[key] = e.value(key, text)
	}
	return tidy(args), nil
}

// value gives text the type of its parameter. Text that does not have that type
// stays as it is, and is refused when the input is decoded.
func (e entry) value(key, text string) any {
	switch e.input.Properties.Value(key).Type {
	case "integer", "number", "boolean", "object":
		var value any
		if n, err := strconv.Atoi(text); err == nil {
			return n
		} else if agora.DecodeJSON([]byte(text), &value) == nil {
			return value
		}
	case "array":
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	return text
}

func (c Command) help() string {
	var rows [][]string
	for _, e := range inCommand.entries() {
		summary, _, _ := strings.Cut(e.description, ". ")
		rows = append(rows, []string{e.synopsis(), strings.TrimSuffix(summary, ".")})
	}
	for _, v := range c.Extra {
		rows = append(rows, []string{v.Name, v.Description})
	}
	return fmt.Sprintf("Usage: /%[1]s <verb> [--flag value] [arguments]\n\n%[2]s\n\n`/%[1]s help <verb>` lists a verb's flags.", c.Name, Table(rows))
}

// helpOn describes the verb that words start with, or else them all.
func (c Command) helpOn(words []word) string {
	if len(words) > 0 {
		if e, found := inCommand.find(dashed(strings.ToLower(words[0].text))); found {
			return c.usage(e)
		}
	}
	return c.help()
}

func (c Command) usage(e entry) string {
	var rows [][]string
	for key, property := range e.input.Properties.FromOldest() {
		about := property.Description
		if len(property.Enum) > 0 {
			about += " One of " + fmt.Sprint(property.Enum) + "."
		}
		rows = append(rows, []string{e.typedName(key), about})
	}
	return strings.TrimSpace(fmt.Sprintf("Usage: /%s %s\n\n%s", c.Name, e.synopsis(), Table(rows)))
}

func (e entry) synopsis() string {
	words := []string{e.verb()}
	if e.input.Properties.Len() > len(e.arguments()) {
		words = append(words, "[flags]")
	}
	for _, key := range e.arguments() {
		words = append(words, e.typedName(key))
	}
	return strings.Join(words, " ")
}
