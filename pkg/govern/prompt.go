package govern

import (
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
	"github.com/agora/agora/pkg/project"
)

// stepPrompt returns the prompt for an attempt of step, within [agora.MaxPromptChars].
// Its first line is always "[gac] role=ROLE step=STEP task=TASK mode=MODE".
//
// feedback says why the step is being done again, or is empty. For a blind role it
// must hold nothing of the implementation.
func stepPrompt(task *agora.GovernedTask, step *agora.TaskStep, p *project.Project, feedback string) string {
	opening := firstLine(task, step, step.Role)
	if !step.Role.HasAgent() {
		return opening + "The node does this step itself, with no agent."
	}
	text := roleTexts[step.Role]
	if reviewsDesign(step) {
		text.duty = designReviewDuty
	}
	opening += text.duty + "\n" + aboutInputs
	if isDesigner(step.Role) {
		opening += " " + aboutExpert
	}
	inputs := inputsOf(task, step, p)
	if feedback != "" {
		inputs = append(inputs, input{heading: "Feedback: why this step is being done again", value: feedback})
	}
	return assemble(opening, inputs, text.howToReport())
}

// expertPrompt returns the prompt for a helper of step, which has that step's inputs.
func expertPrompt(task *agora.GovernedTask, step *agora.TaskStep, p *project.Project, asked agora.ExpertStartParams) string {
	text := roleTexts[agora.RoleExpert]
	limits := reading
	if isBlind(step.Role) {
		limits = blindly
	}
	inputs := append(inputsOf(task, step, p), input{heading: "Question", value: asked})
	return assemble(firstLine(task, step, agora.RoleExpert)+text.duty+limits+"\n"+aboutInputs, inputs, text.howToReport())
}

func firstLine(task *agora.GovernedTask, step *agora.TaskStep, role agora.StepRole) string {
	return noTags.Replace(fmt.Sprintf("[gac] role=%s step=%s task=%s mode=%s\n", role, step.ID, task.ID, task.Mode))
}

// noTags spells a report's tags in JSON's escapes, so that no input can open or close one.
var noTags = strings.NewReplacer(agora.ReportOpen, `\u003c`+agora.ReportOpen[1:], agora.ReportClose, `\u003c`+agora.ReportClose[1:])

// assemble gives the frozen inputs whole. The others share the room that is left,
// and what is cut from them is marked.
func assemble(opening string, inputs []input, closing string) string {
	room := agora.MaxPromptChars - fit.Chars(opening+closing)
	headings, bodies, wants := make([]string, len(inputs)), make([]string, len(inputs)), make([]int, len(inputs))
	for i, in := range inputs {
		headings[i], bodies[i] = noTags.Replace("\n\n["+in.heading+"]\n"), noTags.Replace(in.json())
		room -= fit.Chars(headings[i])
		if size := fit.Chars(bodies[i]); in.frozen {
			room -= size
		} else {
			wants[i] = size
		}
	}
	var prompt strings.Builder
	prompt.WriteString(opening)
	for i, share := range fit.Shares(room, wants...) {
		if share < wants[i] {
			bodies[i] = fit.Shorten(bodies[i], share)
		}
		prompt.WriteString(headings[i] + bodies[i])
	}
	return prompt.String() + closing
}
