// The server writes settings.js from its flags: see settings.cc.

export interface SignIn {
  issuer: string;
  clientId: string;
  scope: string;
  audience: string;
}

export const SETTINGS: { hosted: boolean; signIn?: SignIn };
