/** Makes up the readings of a trip, one a second, from a tracker whose speed sensor now and then reports nonsense. */

export const READINGS = 300;
export const GLITCHES = 6;
export const MAX_SPEED = 200;

const GLITCH_EVERY = READINGS / GLITCHES;

export function driveTrip() {
  const startMs = Date.now() - READINGS * 1000;
  let [latitude, longitude, speed] = [52.52, 13.4, 50];
  return Array.from({ length: READINGS }, (_, i) => {
    speed = Math.min(130, Math.max(0, speed + 4 * (Math.random() - 0.5)));
    latitude += speed * 1.5e-6;
    longitude += speed * 3e-6;
    return {
      at: new Date(startMs + i * 1000 + Math.random() * 20),
      latitude: Number(latitude.toFixed(5)),
      longitude: Number(longitude.toFixed(5)),
      speed: i % GLITCH_EVERY === GLITCH_EVERY / 2 ? 655.35 : Number(speed.toFixed(1)),
      fuel: Number((80 - i / 400).toFixed(1)),
      rpm: Math.round(800 + speed * 22),
    };
  });
}
