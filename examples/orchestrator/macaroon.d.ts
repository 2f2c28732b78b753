// The part of the macaroon package that is used here. It ships no types.
declare module "macaroon" {
  export interface Macaroon {
    addFirstPartyCaveat(caveat: string): void;
    exportJSON(): object;
  }
  export function importMacaroon(data: Uint8Array | object): Macaroon;
}
