package home

const (
	// PageAddress holds the port and the secret of the inbox page, so that they outlast the worker.
	PageAddress = "page.json"
	// PageTicketHeader asks the page for an address that signs a browser in once.
	PageTicketHeader = "Rouse-Ticket"
)
