/** What browsers give as the code of a key that an input method took. */
const INPUT_METHOD_KEY = 229

/** Whether a key belongs to an input method. Safari ends the composition before it tells of the Enter that ended it. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === INPUT_METHOD_KEY
}
