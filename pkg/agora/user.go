package agora

import "unicode/utf8"

// Role says what a [User] may do.
type Role string

// The values of [Role].
const (
	RoleAdmin  Role = "admin"  // all that a member and the admin token may
	RoleMember Role = "member" // send work, see everyone's, and decide on it
)

// CheckRole reports whether r is a role.
func CheckRole(field string, r Role) error {
	var c checker
	oneOf(&c, field, r, RoleAdmin, RoleMember)
	return c.err
}

// User is a person who can sign in.
type User struct {
	Username  string `json:"username"`
	Role      Role   `json:"role"`
	CreatedAt Time   `json:"created_at"`
}

// Principal returns the caller that u is while signed in.
func (u User) Principal() Principal {
	scope := ScopeClient
	if u.Role == RoleAdmin {
		scope = ScopeAdmin
	}
	return Principal{Name: UserName(u.Username), Scopes: []Scope{ScopeHuman, scope}}
}

// The bounds on a password.
const (
	MinPasswordChars = 8
	MaxPasswordChars = 1024
)

// CheckPassword reports whether a user may choose password.
func CheckPassword(password string) error {
	var c checker
	c.text("password", password, MaxPasswordChars)
	c.that(utf8.RuneCountInString(password) >= MinPasswordChars, "password", "must have at least %d characters", MinPasswordChars)
	return c.err
}

// Login is a person's claim to be a [User].
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// SignInParams starts a session, whose secret comes back as a cookie. A wrong
// name or password is [ErrNoToken], and too many of them [ErrOverloaded].
type SignInParams struct {
	Login
	// Bind asks for a session whose cookie works only beside [SignedIn.Proof].
	// Browsers need that, since they send a cookie to every port of its host.
	Bind bool `json:"bind,omitzero"`
	// Device is an earlier [SignedIn.Device]. Others' wrong guesses do not delay its bearer.
	Device string `json:"device,omitzero"`
}

// Validate reports the first bad field.
func (p SignInParams) Validate() error {
	var c checker
	c.id("username", p.Username)
	c.text("password", p.Password, MaxPasswordChars)
	c.optionalID("device", p.Device)
	return c.err
}

// SetupParams makes the first admin, and signs in as [SignInParams] does. A code
// that is wrong or too old is [ErrForbidden]; once there is a user, any is [ErrConflict].
type SetupParams struct {
	// Code follows the # of the link that the server printed.
	Code string `json:"code"`
	Login
	Bind bool `json:"bind,omitzero"`
}

// Validate reports the first bad field.
func (p SetupParams) Validate() error {
	var c checker
	c.id("code", p.Code)
	c.add(CheckName("username", p.Username))
	c.add(CheckPassword(p.Password))
	return c.err
}

// SignInMethod is how dsh-agora names a sign-in that is kept in a cookie.
const SignInMethod = "session"

// SignedIn describes a new session.
type SignedIn struct {
	OK        bool   `json:"ok"`
	Method    string `json:"method"`
	Username  string `json:"username"`
	Role      Role   `json:"role"`
	ExpiresAt Time   `json:"expires_at"`
	// Proof is a bound session's second secret.
	Proof  string `json:"proof,omitzero"`
	Device string `json:"device"`
}

// SignedOut is the answer to a sign-out, whether or not there was a session.
type SignedOut struct {
	OK bool `json:"ok"`
}

// SignInState says who is signed in, if anyone.
type SignInState struct {
	Authenticated bool   `json:"authenticated"`
	Method        string `json:"method"`
	Username      string `json:"username,omitzero"`
	Role          Role   `json:"role,omitzero"`
	// ServerURL is [Overview.ServerURL], for someone who is signed in.
	ServerURL string `json:"server_url,omitzero"`
	// SetupCommand adds the first user. It is set while there is none.
	SetupCommand string `json:"setup_command,omitzero"`
}
