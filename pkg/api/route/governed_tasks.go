package route

import "github.com/agora/agora/pkg/agora"

const governed = "/api/governed-tasks"

// Governed tasks.
var (
	GovernedCreate = define("POST "+governed, service.GovernedCreate,
		Spec{Name: "GovernedCreate", Scope: agora.ScopeClient, Status: created, Summary: "Start the governed task that the user agreed to"})
	GovernedList = define("GET "+governed, service.GovernedList,
		Spec{Name: "GovernedList", Scope: agora.ScopeClient, Summary: "List governed tasks"})
	GovernedGet = define("GET "+governed+"/{id}", service.GovernedGet,
		Spec{Name: "GovernedGet", Scope: agora.ScopeClient, Summary: "Show a governed task, or wait for its next change"})
	GovernedRevise = define("POST "+governed+"/{id}/revise", service.GovernedRevise,
		Spec{Name: "GovernedRevise", Scope: agora.ScopeClient, Summary: "Replace the requirement or the contract, or ask for a new plan"})
	GovernedDesign = define("POST "+governed+"/{id}/design", service.GovernedDesign,
		Spec{Name: "GovernedDesign", Scope: agora.ScopeClient, Summary: "Decide on one version of the design"})
	GovernedReopen = define("POST "+governed+"/{id}/reopen", service.GovernedReopen,
		Spec{Name: "GovernedReopen", Scope: agora.ScopeClient, Summary: "Have a step done again, with all that rests on it"})
	GovernedComplete = define("POST "+governed+"/{id}/complete", service.GovernedComplete,
		Spec{Name: "GovernedComplete", Scope: agora.ScopeClient, Summary: "Publish verified work and propose its merge"})
	GovernedCancel = define("POST "+governed+"/{id}/cancel", service.GovernedCancel,
		Spec{Name: "GovernedCancel", Scope: agora.ScopeClient, Summary: "Cancel a governed task"})
)

// The helpers of a design step.
var (
	ExpertStart = define("POST "+dispatch+"/experts", service.ExpertStart,
		Spec{Name: "ExpertStart", Scope: agora.ScopeClient, Status: created, Summary: "Start a helper for a design step"})
	ExpertGet = define("GET "+dispatch+"/experts/{helper_id}", service.ExpertGet,
		Spec{Name: "ExpertGet", Scope: agora.ScopeClient, Summary: "Show a helper, or wait for its answer"})
)
