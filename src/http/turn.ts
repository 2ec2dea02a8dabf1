/**
 * Runs the step that handles a request whose body has arrived. The package condition `#turn` picks this, or Node's, which
 * handles requests in groups. On workerd one request must never wait for another's timer.
 */
export function inTurn(step: () => void): void {
  step()
}
