// The server's routes, and the state that all screens draw.

const pause = milliseconds => new Promise(resume => setTimeout(resume, milliseconds))

// app is all that the screens draw. They listen for its event "change".
export const app = Object.assign(new EventTarget(), {
  model: null,
  desk: null, // null if the server keeps no labels
  offline: false,
  locked: false, // a token is needed
  saving: false,
  refusal: '', // why the last change was not saved
  fault: '', // why the state cannot be read
})

export function update(changes) {
  Object.assign(app, changes)
  app.dispatchEvent(new Event('change'))
}

// A Refusal is the server's own answer. Any other error means that it was not reached.
class Refusal extends Error {}

const conflict = 409

async function call(route, query = {}, options = {}) {
  const token = sessionStorage.getItem('token')
  const headers = token ? {Authorization: `Bearer ${token}`} : {}
  const response = await fetch(`ui/${route}?${new URLSearchParams(query)}`, {...options, headers})
  if (response.status === 401) update({locked: true})
  if (!response.ok) throw Object.assign(new Refusal((await response.json()).error), {status: response.status})
  return response
}

// get waits for a result, through slow jobs and restarts of the server. It throws a refusal, or the signal's reason.
export async function get(route, query, {signal, onProgress} = {}) {
  for (;;) {
    try {
      const response = await call(route, query, {signal})
      const result = await response.json()
      if (response.status !== 202) return result
      onProgress?.(result)
    } catch (error) {
      if (error instanceof Refusal || signal?.aborted) throw error
      await pause(1000)
    }
  }
}

// getAddress returns a blob's address, since an image or a link cannot send the token itself.
export async function getAddress(route, query) {
  return URL.createObjectURL(await (await call(route, query)).blob())
}

// latest returns a function that runs a task with a signal, which ends when the next task starts.
export function latest() {
  let controller
  return async (task, onError) => {
    controller?.abort()
    const {signal} = controller = new AbortController()
    try {
      await task(signal)
    } catch (error) {
      if (!signal.aborted) onError?.(error.message)
    }
  }
}

let changes = 0 // sent so far, so that a poll which overlaps one is passed over

// change sends one change, again and again until the server answers, and reports whether it is on the disk.
// Once it is, onSaved runs before the new state is drawn; onStale does if the page was out of date.
// While one change is under way, no other is taken.
export async function change(route, body, onSaved, onStale) {
  if (app.saving) return false
  update({saving: true, refusal: ''})
  for (;;) {
    try {
      const state = await (await call(route, {}, {method: 'POST', body: JSON.stringify(body)})).json()
      changes++
      onSaved?.()
      update({...state, saving: false, offline: false})
      return true
    } catch (error) {
      if (error instanceof Refusal) {
        const isStale = error.status === conflict
        const state = isStale ? await get('state').catch(() => {}) : {}
        if (isStale) onStale?.()
        update({...state, saving: false, offline: false, refusal: error.message})
        return false
      }
      update({offline: true})
      await pause(300)
    }
  }
}

export async function refresh() {
  const before = changes
  try {
    const state = await (await call('state')).json()
    if (changes === before && !app.saving) update({...state, offline: false, locked: false, fault: ''})
  } catch (error) {
    update(error instanceof Refusal ? {fault: error.message, offline: false} : {offline: true})
  }
}

export async function pollForever() {
  await refresh()
  for (let idle = 0; ; idle++) {
    await pause(200)
    if (document.hidden || app.locked || (idle < 7 && !app.desk?.busy)) continue
    await refresh()
    idle = 0
  }
}
