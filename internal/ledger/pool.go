package ledger

import (
	"database/sql"
	"net/url"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// pool is a set of connections, and the statements that have been prepared on
// them. Compiling a statement with its triggers costs more than running it.
type pool struct {
	*sql.DB

	mu         sync.Mutex
	statements map[string]*sql.Stmt
}

func connect(path, synchronous string, connections int) *pool {
	options := url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "foreign_keys(ON)", "synchronous(" + synchronous + ")"},
		"_txlock": {"immediate"},
	}
	// Open fails only for an unknown driver; a bad file shows at the first query.
	db, _ := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &pool{DB: db, statements: map[string]*sql.Stmt{}}
}

// prepared needs a free connection the first time, so call it outside a transaction.
func (p *pool) prepared(query string) (*sql.Stmt, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if statement, ok := p.statements[query]; ok {
		return statement, nil
	}
	statement, err := p.Prepare(query)
	if err == nil {
		p.statements[query] = statement
	}
	return statement, err
}
