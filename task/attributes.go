package task

// Attribute is the name of one of Temporal's search attributes.
type Attribute string

// The search attributes that a task's workflow sets, if its host asks for that.
const (
	AttributeTask    Attribute = "RouseTask"
	AttributeTitle   Attribute = "RouseTitle"
	AttributeOwner   Attribute = "RouseOwner"
	AttributeSession Attribute = "RouseSession"
	AttributeOutcome Attribute = "RouseOutcome"
	AttributeVerdict Attribute = "RouseVerdict"
	AttributeWaiting Attribute = "RouseWaiting"
)

// SearchAttributes lists them, each with Temporal's name for its type.
var SearchAttributes = map[Attribute]string{
	AttributeTask: "Keyword", AttributeTitle: "Text", AttributeOwner: "Keyword", AttributeSession: "Keyword",
	AttributeOutcome: "Keyword", AttributeVerdict: "Keyword", AttributeWaiting: "Bool",
}
