// Preloaded into the suite, whose mock servers would otherwise listen on every interface. They read address() straight
// after listen(port), and listen(port, host) resolves the host first, so this binds through the synchronous step.
const { Server } = require('node:net')

const { listen } = Server.prototype
Server.prototype.listen = function (port, next, ...rest) {
  if (typeof port === 'object' || typeof next === 'string') return listen.call(this, port, next, ...rest)
  if (next) this.once('listening', next)
  this._listen2('127.0.0.1', Number(port), 4, 511)
  return this
}
