package terminal

const FirstWindow, LastWindow = firstWindow, lastWindow

var Invisible = invisible
